// Threefry-2x32 with 20 rounds, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
// as 1, 2, 3" (2011). It needs no 64-bit product, which WGSL lacks.

const PARITY = 0x1bd11bdau;
const ODD_ROTATIONS = vec4(13u, 15u, 26u, 6u);
const EVEN_ROTATIONS = vec4(17u, 29u, 16u, 24u);

fn one_round(state: vec2u, bits: u32) -> vec2u {
    let sum = state.x + state.y;
    return vec2(sum, ((state.y << bits) | (state.y >> (32u - bits))) ^ sum);
}

fn four_rounds(state: vec2u, rotations: vec4u) -> vec2u {
    return one_round(one_round(one_round(one_round(state, rotations.x), rotations.y), rotations.z), rotations.w);
}

fn threefry(counter: vec2u) -> vec2u {
    let key = vec3(seed, seed.x ^ seed.y ^ PARITY);
    var state = counter + key.xy;
    state = four_rounds(state, ODD_ROTATIONS) + key.yz + vec2(0u, 1u);
    state = four_rounds(state, EVEN_ROTATIONS) + key.zx + vec2(0u, 2u);
    state = four_rounds(state, ODD_ROTATIONS) + key.xy + vec2(0u, 3u);
    state = four_rounds(state, EVEN_ROTATIONS) + key.yz + vec2(0u, 4u);
    return four_rounds(state, ODD_ROTATIONS) + key.zx + vec2(0u, 5u);
}

fn kernel() {
    let sum = index64() + first;
    let word = threefry(sum + vec2(0u, u32(sum.x < first.x))).x;
    out = select(word, bitcast<u32>(f32(word >> 8u) * 0x1p-24f), floats);
}
