// As overrides, they let a driver unroll the loops.
override rows: u32 = 1u;
override cols: u32 = 1u;

fn kernel() {
    // A driver would drop a zero that it knows, and could then leave minus zero.
    out = start;
    for (var y = 0u; y < rows; y++) {
        for (var x = 0u; x < cols; x++) {
            out += weights_at(y * cols + x) * image_at(i32(cols / 2u) - i32(x), i32(rows / 2u) - i32(y));
        }
    }
}
