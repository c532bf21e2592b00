fn run(group: u32) {
    let share = share_of(data_len());
    var greatest = 0u;
    for (var iteration = 0u; iteration < share.iterations; iteration++) {
        let word = data_at(share.first + iteration * team);
        greatest = max(greatest, float_key(select(word, NAN, is_float_nan(word))));
    }
    let top_word = float_of_key(team_max(greatest, team));
    let is_finite = (top_word & ~SIGN) < INFINITY;
    let top = bitcast<f32>(top_word);
    var own = 0.0;
    for (var iteration = 0u; iteration < share.iterations; iteration++) { own += weight(data_at(share.first + iteration * team), top); }
    let factor = 1.0 / bitcast<f32>(team_sum(bitcast<u32>(own), team, true));
    for (var iteration = 0u; iteration < share.iterations; iteration++) {
        let k = share.first + iteration * team;
        data_set(k, select(NAN, bitcast<u32>(weight(data_at(k), top) * factor), is_finite));
    }
}
