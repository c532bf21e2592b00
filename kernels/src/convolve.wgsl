// As overrides, they let a driver unroll the loops.
override rows: u32 = 1u;
override cols: u32 = 1u;

fn kernel() {
    for (var y = 0u; y < rows; y++) {
        for (var x = 0u; x < cols; x++) {
            let neighbour = image_at(i32(cols / 2u) - i32(x), i32(rows / 2u) - i32(y));
            out = times_plus(weights_at(y * cols + x), neighbour, out);
        }
    }
    // A driver may drop the zero that the sum starts from, and so leave minus zero.
    out = select(out, 0u, is_float() && out == SIGN);
}
