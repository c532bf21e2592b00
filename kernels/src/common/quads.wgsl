// Lanes take a tile in rounds, each lane a quad of neighbouring elements in each round.

override tile: u32 = 256u;
override rounds: u32 = (tile + 4u * lanes - 1u) / (4u * lanes);

// Only a tile that has had to shrink ends within a round.
fn is_in_tile(quad: u32) -> bool {
    return tile % (4u * lanes) == 0u || 4u * quad < tile;
}

// Where in the tile the elements of `quad` lie.
fn places_of(quad: u32) -> vec4u {
    return 4u * quad + vec4(0u, 1u, 2u, 3u);
}
