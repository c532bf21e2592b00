const TURN = 6.283185307179586;
const QUIET_NAN = 0x7fc00000u;
// The digits of 1 / TURN, from 32 places before the point.
const DIGITS = array(0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);

// Where 2^power radians end, in steps of 2^-32 of a turn. `power` is from -32 to 128.
fn phase_of_power(power: i32) -> u32 {
    let word = u32(power + 32) / 32u;
    let shift = u32(power + 32) % 32u;
    return (DIGITS[word] << shift) | ((DIGITS[word + 1u] >> 1u) >> (31u - shift));
}

// The same for `multiple` times as many. Whole turns wrap away, and bytes keep the error small.
fn phase_of(multiple: u32, power: i32) -> u32 {
    let phases = vec4(
        phase_of_power(power),
        phase_of_power(power + 8),
        phase_of_power(power + 16),
        phase_of_power(power + 24),
    );
    return dot((vec4(multiple) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu), phases);
}

// WGSL promises the accuracy of `cos` only within half a turn of zero.
fn cosine_of(phase: u32) -> f32 {
    return cos(f32(bitcast<i32>(phase)) * (TURN * 0x1p-32));
}

fn kernel() {
    let magnitude = bitcast<u32>(abs(angle));
    let is_integer = T(0.5) == T(0);
    if is_integer {
        cosine = cosine_of(phase_of(magnitude, 0));
        return;
    }
    let exponent = i32(magnitude >> 23u) & 0xff;
    if exponent == 0xff {
        cosine = bitcast<f32>(magnitude | QUIET_NAN);
    } else if exponent < 128 {
        cosine = cos(f32(angle));
    } else {
        cosine = cosine_of(phase_of((magnitude & 0x7fffffu) | 0x800000u, exponent - 150));
    }
}
