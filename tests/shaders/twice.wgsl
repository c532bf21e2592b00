fn twice(value: f32) -> f32 {
    return 2.0 * value;
}
