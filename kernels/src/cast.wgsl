// Loads widen to `f32`, which is exact, and stores round.
fn kernel() {
    out = data;
}
