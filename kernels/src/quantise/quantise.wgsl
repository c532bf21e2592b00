fn run(group: u32) {
    let share = share_of(data_len());
    var largest = 0u;
    for (var k = share.first; k < share.end; k += team) { largest = max(largest, scale_for(data_at(k))); }
    let scale = bitcast<f32>(team_max(largest, team));
    if leads(share) { scales_set(share.row, scale); }
    for (var k = share.first; k < share.end; k += team) { codes_set(k, code_of(data_at(k), scale)); }
}
