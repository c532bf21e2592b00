// What lies past the end reads as zero, which changes no sum.
fn run(group: u32) {
    var totals = vec4u();
    for (var round = 0u; round < rounds; round++) {
        let quad = round * lanes + lane;
        if !is_in_tile(quad) { break; }
        let words = x_at4(quad);
        if paired {
            totals = times_plus4(words, y_at4(quad), totals);
        } else {
            totals = plus4(totals, words);
        }
    }
    let own = plus(plus(totals.x, totals.y), plus(totals.z, totals.w));
    let total = team_sum(own, lanes, is_float());
    if lane == 0u { sums_set(0u, total); }
}
