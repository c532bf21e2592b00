fn kernel() {
    let centre = vec2i(extent / 2u);
    for (var y = 0u; y < extent.y; y++) {
        for (var x = 0u; x < extent.x; x++) {
            let neighbour = image_at(centre.x - i32(x), centre.y - i32(y));
            out = times_plus(weights_at(y * extent.x + x), neighbour, out);
        }
    }
}
