// Marks each element that differs from the one before it, by Rust's `==`.
fn kernel() {
    let own = vec2u(keys) & all_bits();
    let previous = vec2u(keys_at(-1)) & all_bits();
    let are_zeros = family == FLOAT && all(((own | previous) & ~sign_bit()) == vec2u());
    let are_equal = are_zeros || (all(own == previous) && !is_below(greatest_key(), key_of(own)));
    heads = u32(!are_equal);
}
