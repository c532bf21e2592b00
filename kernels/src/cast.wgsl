// Loads widen a 16-bit float to `f32`, which is exact, and stores round.
fn kernel() {
    out = B(data);
}
