fn kernel() {
    let is_float = T(0.5) != T(0);
    if is_float {
        cosine = cos(f32(angle));
        return;
    }
    // An `f32` cannot hold every integer, but it holds each of these two parts.
    let rest = angle % T(4096);
    let high = f32(angle - rest);
    let low = f32(rest);
    cosine = cos(high) * cos(low) - sin(high) * sin(low);
}
