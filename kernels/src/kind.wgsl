// An element is its bits in a `vec2u`, whose high word is zero unless it has 64. `kind` says what
// they stand for, and `kind.rs` has the host's side. What a type does not need is folded away.
//
// Floats are compared by their bits, as WGSL lets a driver assume that there is no NaN.

const UNSIGNED = 0u;
const SIGNED = 1u;
const FLOAT = 2u;

override kind: u32 = 32u << 8u;
override family = kind & 0xffu;
override is_wide = ((kind >> 8u) & 0xffu) == 64u;
override words = select(1u, 2u, is_wide);
// How many bits of the highest word are in use.
override top_bits = min((kind >> 8u) & 0xffu, 32u);

fn bits_in(its_kind: u32) -> u32 {
    return (its_kind >> 8u) & 0xffu;
}

fn with_top(top: u32, low: u32) -> vec2u {
    return select(vec2(top, 0u), vec2(low, top), is_wide);
}

fn all_bits() -> vec2u {
    return with_top(~0u >> (32u - top_bits), ~0u);
}

fn sign_bit() -> vec2u {
    return with_top(1u << (top_bits - 1u), 0u);
}

fn fraction_bits() -> vec2u {
    if family != FLOAT { return vec2u(); }
    return with_top((1u << ((kind >> 16u) % 32u)) - 1u, ~0u);
}

// All ones if the highest bit is set, and else zero.
fn spread_sign(bits: vec2u) -> vec2u {
    let top = select(bits.x, bits.y, is_wide) << (32u - top_bits);
    return vec2(u32(i32(top) >> 31u)) & all_bits();
}

fn is_below(a: vec2u, b: vec2u) -> bool {
    if !is_wide { return a.x < b.x; }
    return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x));
}

fn add_bits(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x)) & all_bits();
}

fn subtract_bits(a: vec2u, b: vec2u) -> vec2u {
    return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x)) & all_bits();
}

// Keys order as the elements do, with -0.0 before 0.0, and NaN last. The least is zero.
fn key_of(bits: vec2u) -> vec2u {
    if family == UNSIGNED { return bits; }
    if family == SIGNED { return bits ^ sign_bit(); }
    // The subtraction wraps the negative NaNs round to the end.
    return subtract_bits(bits ^ (spread_sign(bits) | sign_bit()), fraction_bits());
}

fn bits_of(key: vec2u) -> vec2u {
    if family != FLOAT { return key_of(key); }
    let ordered = add_bits(key, fraction_bits());
    return ordered ^ (spread_sign(~ordered) | sign_bit());
}

// The greatest key that is not a NaN's.
fn greatest_key() -> vec2u {
    return subtract_bits(all_bits(), add_bits(fraction_bits(), fraction_bits()));
}

// A float of any format as an `f32`. That is exact but for an `f64`, which is cut short.
fn single_of(bits: vec2u, its_kind: u32) -> f32 {
    var single = bits.x;
    switch its_kind >> 16u {
        case 7u: { single = bits.x << 16u; }
        case 10u: {
            let size = bits.x & 0x7fffu;
            single = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
            single = select(single, bitcast<u32>(f32(size) * 0x1p-24f), size < 0x400u);
            single |= (bits.x & 0x8000u) << 16u;
        }
        case 52u: {
            let size = clamp(bits.y & 0x7fffffffu, 0x38000000u, 0x47f00000u) - 0x38000000u;
            single = (bits.y & 0x80000000u) | (size << 3u) | (bits.x >> 29u);
        }
        default: {}
    }
    return bitcast<f32>(single);
}
