// Threefry-2x32 with 20 rounds, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
// as 1, 2, 3" (2011). It needs no 64-bit product, which WGSL lacks.

const PARITY = 0x1bd11bdau;
const ODD_ROTATIONS = vec4(13u, 15u, 26u, 6u);
const EVEN_ROTATIONS = vec4(17u, 29u, 16u, 24u);

fn one_round(state: vec2u, bits: u32) -> vec2u {
    let sum = state.x + state.y;
    return vec2(sum, ((state.y << bits) | (state.y >> (32u - bits))) ^ sum);
}

fn four_rounds(state: vec2u, rotations: vec4u, key: vec2u) -> vec2u {
    return key + one_round(one_round(one_round(one_round(state, rotations.x), rotations.y), rotations.z), rotations.w);
}

fn threefry(counter: vec2u) -> vec2u {
    let key = vec3(seed, seed.x ^ seed.y ^ PARITY);
    var state = counter + key.xy;
    state = four_rounds(state, ODD_ROTATIONS, key.yz + vec2(0u, 1u));
    state = four_rounds(state, EVEN_ROTATIONS, key.zx + vec2(0u, 2u));
    state = four_rounds(state, ODD_ROTATIONS, key.xy + vec2(0u, 3u));
    state = four_rounds(state, EVEN_ROTATIONS, key.yz + vec2(0u, 4u));
    return four_rounds(state, ODD_ROTATIONS, key.zx + vec2(0u, 5u));
}

// The bits of the `f64` that is the highest 53 of these over 2^53, with no arithmetic on that type.
fn double_from(word: vec2u) -> vec2u {
    let digits = vec2(word.y & 0xfffff800u, word.x);
    let zeros = select(countLeadingZeros(digits.y), 32u + countLeadingZeros(digits.x), digits.y == 0u);
    let shift = zeros % 32u;
    let across = vec2(digits.x << shift, (digits.y << shift) | ((digits.x >> 1u) >> (31u - shift)));
    let top = select(across, vec2(0u, digits.x << shift), zeros >= 32u);
    let bits = vec2((top.x >> 11u) | (top.y << 21u), (top.y >> 11u) + ((1021u - zeros) << 20u));
    return select(bits, vec2u(), zeros == 64u);
}

fn bits_from(word: vec2u) -> vec2u {
    if family != FLOAT { return select(vec2(word.x >> (32u - top_bits), 0u), word.yx, is_wide); }
    if is_wide { return double_from(word); }
    let digits = (kind >> 16u) % 32u + 1u;
    let single = bitcast<u32>(f32(word.x >> (32u - digits)) * bitcast<f32>((127u - digits) << 23u));
    // A narrower float holds this number exactly.
    let half = (max(single, 0x38000000u) - 0x38000000u) >> 13u;
    return vec2(select(single >> (32u - top_bits), half, digits == 11u), 0u);
}

// The job never passes a multiple of 2^32 positions.
fn random_bits() -> vec2u {
    return bits_from(threefry(vec2(first.x + index(), first.y)));
}

fn narrow() {
    out = random_bits().x;
}

fn wide() {
    out = random_bits();
}
