const ITERATIONS = 300u;

fn kernel() {
    var z = (vec2f(coord()) - 0.5 * vec2f(size)) * 3.3 / f32(size.x);
    var iteration = 0u;
    for (; iteration < ITERATIONS && dot(z, z) < 64.0; iteration++) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + seed;
    }
    // How far it overshot makes the count smooth.
    let depth = sqrt(max(f32(iteration) + 2.0 - log2(log2(max(dot(z, z), 64.0))), 0.0) / f32(ITERATIONS));
    let colour = 0.5 - 0.5 * cos(6.2832 * depth * vec3(0.7, 0.85, 1.3) + vec3(0.0, 0.2, 0.4));
    pixel = vec4u(vec3u(255.0 * colour), 255u);
}
