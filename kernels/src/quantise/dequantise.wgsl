fn run(group: u32) {
    let share = share_of(codes_len());
    for (var k = share.first; k < share.end; k += team) {
        out_set(k, f32(codes_at(k)) * scales_at(share.row));
    }
}
