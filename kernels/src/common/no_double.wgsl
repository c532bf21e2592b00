// Takes the place of `double.wgsl` for all other types, which never call these.

fn add_doubles(a: vec2u, b: vec2u) -> vec2u { return a; }
fn multiply_doubles(a: vec2u, b: vec2u) -> vec2u { return a; }
fn double_of(single: f32) -> vec2u { return vec2u(); }
