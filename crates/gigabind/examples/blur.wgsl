// Colours are weighted by their alpha, so that transparent pixels do not tint their neighbours.

fn radius() -> i32 {
    return i32(ceil(3.0 * sigma));
}

// Pixels beyond the border have no weight.
fn weight(distance: i32, here: u32, extent: u32) -> f32 {
    let spread = f32(distance) / sigma;
    return select(0.0, exp(-0.5 * spread * spread), here + u32(distance) < extent);
}

fn across() {
    var sum = vec4(0.0);
    var total = 0.0;
    for (var d = -radius(); d <= radius(); d++) {
        let pixel = image_load(coord() + vec2(u32(d), 0u));
        let share = weight(d, coord().x, image_size().x);
        sum += share * vec4(pixel.rgb * pixel.a, pixel.a);
        total += share;
    }
    between_store(coord(), sum / total);
}

fn down() {
    var sum = vec4(0.0);
    var total = 0.0;
    for (var d = -radius(); d <= radius(); d++) {
        let share = weight(d, coord().y, image_size().y);
        sum += share * between_load(coord() + vec2(0u, u32(d)));
        total += share;
    }
    image_store(coord(), vec4(sum.rgb / max(sum.a, 1e-20), sum.a / total));
}
