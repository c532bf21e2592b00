// Each invocation reduces every `width`th element from its own on. `width` is a multiple of the
// matrix's columns, so those are of one column, and neighbouring invocations read neighbouring elements.

override lanes: u32 = 256u;
override source_kind: u32 = 32u << 8u;
const per_pack = 1u;

fn term_at(index: u32) -> vec2u {
    let term = term_of(widen(source_element(index)));
    return select(vec2u(), term, index < source_elements());
}

@compute @workgroup_size(lanes)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= width { return; }
    var total = vec2u();
    // Four loads are under way at a time.
    for (var step = 0u; step < steps; step++) {
        let at = min(id.x + 4u * step * width + vec4(0u, 1u, 2u, 3u) * width, vec4(source_elements()));
        total = merge(total, merge(merge(term_at(at.x), term_at(at.y)), merge(term_at(at.z), term_at(at.w))));
    }
    let result = result_of(total);
    for (var word = 0u; word < words; word++) { results_set(id.x * words + word, result[word]); }
}
