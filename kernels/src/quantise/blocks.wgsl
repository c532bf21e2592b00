// Codes move in quads, which are whole words, whichever blocks those lie in.

// How many quads a workgroup with `len` elements has for each lane, at most.
fn quad_iterations(len: u32) -> u32 {
    return (len + 4u * lanes - 1u) / (4u * lanes);
}

// The blocks of the elements of `quad`, in a workgroup with `len` elements.
fn blocks_of(quad: u32, len: u32) -> vec4u {
    if cols % 4u == 0u { return vec4(quad / (cols / 4u)); }
    return min(4u * quad + vec4(0u, 1u, 2u, 3u), vec4(len - 1u)) / cols;
}
