override tile: u32 = 256u;

// Whether to keep `word`, which is element `k` of the tile.
fn keeps(word: u32, k: u32) -> bool {
    if by_flag { return flags_at(k) != 0u; }
    let key = key_of(word);
    return (key >= rule.low && key <= rule.high) != (rule.inverts != 0u);
}
