fn product_fits(a: u32, b: u32) -> bool {
    let low = min(a, b);
    let high = max(a, b);
    return (low <= 0xffffu) & ((high >> 16u) * low + (((high & 0xffffu) * low) >> 16u) <= 0xffffu);
}
