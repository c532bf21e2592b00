// The arithmetic that needs the device's `SHADER_F64` and `SHADER_INT64`.

fn to_double(bits: vec2u) -> f64 {
    return bitcast<f64>(u64(bits.x) | (u64(bits.y) << 32u));
}

fn of_double(value: f64) -> vec2u {
    let bits = bitcast<u64>(value);
    return vec2(u32(bits), u32(bits >> 32u));
}

fn add_doubles(a: vec2u, b: vec2u) -> vec2u { return of_double(to_double(a) + to_double(b)); }
fn multiply_doubles(a: vec2u, b: vec2u) -> vec2u { return of_double(to_double(a) * to_double(b)); }
fn double_of(single: f32) -> vec2u { return of_double(f64(single)); }
