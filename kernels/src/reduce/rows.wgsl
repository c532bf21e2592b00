// The workgroup's elements are rows of `cols`, and a team of lanes reduces each. A long row is cut into
// pieces of `stretch`, one for each workgroup along y.

override lanes: u32 = 256u;
override source_kind: u32 = 32u << 8u;
override per_pack: u32 = 4u;

const NOWHERE = 0xffffffffu;

// Where `finds_place`, the last word is the place in the row of the first element that has the term.
var<workgroup> shares: array<vec3u, lanes>;
// Each place in a pack has a total of its own, which keeps a sum's chains short.
var<private> totals: Pack;
var<private> best = vec3(0u, 0u, NOWHERE);

fn multiply(a: vec2u, b: vec2u) -> vec2u {
    if family == FLOAT && is_wide { return multiply_doubles(a, b); }
    if family == FLOAT { return vec2(bitcast<u32>(bitcast<f32>(a.x) * bitcast<f32>(b.x)), 0u); }
    // WGSL has no wide product, so the carry out of the low words comes from their halves.
    let low = vec2(a.x, b.x) & vec2(0xffffu);
    let high = vec2(a.x, b.x) >> vec2(16u);
    let middle = high.x * low.y + ((low.x * low.y) >> 16u);
    let carry = high.x * high.y + (middle >> 16u) + ((low.x * high.y + (middle & 0xffffu)) >> 16u);
    return vec2(a.x * b.x, a.x * b.y + a.y * b.x + carry) & all_bits();
}

struct Loaded { index: u32, own: Pack, factors: Pack }

// A pack from `end` on is zeros.
fn load(index: u32, end: u32) -> Loaded {
    let source_index = select(source_elements(), index, index * per_pack < end);
    var loaded = Loaded(index, source_pack(source_index), Pack());
    if paired { loaded.factors = unpack(other_at4(source_index), source_units()); }
    return loaded;
}

fn take(loaded: Loaded, end: u32) {
    for (var k = 0u; k < per_pack; k++) {
        let place = loaded.index * per_pack + k;
        var bits = widen(loaded.own[k]);
        if paired { bits = multiply(bits, widen(loaded.factors[k])); }
        let term = term_of(bits);
        if finds_place {
            let counts = (place < end) & !is_below(greatest_key(), key_of(bits));
            best = select(best, vec3(term, place), counts & (is_below(best.xy, term) | (best.z == NOWHERE)));
        } else {
            totals[k] = merge(totals[k], select(vec2u(), term, reduction == SUM || place < end));
        }
    }
}

fn merge_shares(a: vec3u, b: vec3u) -> vec3u {
    if !finds_place { return vec3(merge(a.xy, b.xy), 0u); }
    return select(a, b, is_below(a.xy, b.xy) | (all(a.xy == b.xy) & (b.z < a.z)));
}

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let team = 1u << team_bits;
    let row = lane >> team_bits;
    let member = lane & (team - 1u);
    let start = row * cols + group.y * stretch;
    let end = min(min(start + stretch, (row + 1u) * cols), source_elements());
    // Four loads are under way at a time.
    for (var step = 0u; step < steps; step++) {
        let first = start / per_pack + 4u * step * team + member;
        let loaded = array(load(first, end), load(first + team, end), load(first + 2u * team, end), load(first + 3u * team, end));
        take(loaded[0], end);
        take(loaded[1], end);
        take(loaded[2], end);
        take(loaded[3], end);
    }
    let total = merge(merge(totals[0], totals[1]), merge(totals[2], totals[3]));
    shares[lane] = select(vec3(total, 0u), best, finds_place);
    for (var level = 0u; level < team_bits; level++) {
        let gap = team >> (level + 1u);
        workgroupBarrier();
        if member < gap { shares[lane] = merge_shares(shares[lane], shares[lane + gap]); }
    }
    if member != 0u { return; }
    let at = (row * pieces + group.y) * (words + u32(finds_place));
    let result = result_of(shares[lane].xy);
    for (var word = 0u; word < words; word++) { results_set(at + word, result[word]); }
    if finds_place { results_set(at + words, shares[lane].z); }
}
