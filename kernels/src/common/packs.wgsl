// Loads the field `source`, whose elements are of `source_kind`, in packs of `per_pack`. The field has
// units of one, two or four bytes, and a pack is at most four of those.

alias Pack = array<vec2u, 4>;

fn source_units() -> u32 {
    return select(1u, 2u, bits_in(source_kind) == 64u);
}

fn source_elements() -> u32 {
    return source_len() / source_units();
}

fn unpack(units: vec4u, units_each: u32) -> Pack {
    if units_each == 2u { return Pack(units.xy, units.zw, vec2u(), vec2u()); }
    return Pack(vec2(units.x, 0u), vec2(units.y, 0u), vec2(units.z, 0u), vec2(units.w, 0u));
}

fn source_element(index: u32) -> vec2u {
    if source_units() == 1u { return vec2(source_at(index), 0u); }
    return vec2(source_at(2u * index), source_at(2u * index + 1u));
}

// What lies past the end is zero.
fn source_pack(index: u32) -> Pack {
    if per_pack == 1u { return Pack(source_element(index), vec2u(), vec2u(), vec2u()); }
    if per_pack * source_units() == 4u { return unpack(source_at4(index), source_units()); }
    return unpack(half_of(source_at4(index / 2u), index), 1u);
}

// The half of a quad that belongs to the pack of two at `index`.
fn half_of(quad: vec4u, index: u32) -> vec4u {
    return select(quad, quad.zwzw, index % 2u == 1u);
}
