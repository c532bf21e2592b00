const STEPS = 127.0;
// A scale any smaller could be flushed to zero, and 127 times one any larger would overflow.
const LEAST_SCALE = 0x1p-125f;
const GREATEST_SCALE = 0x1.020406p121f;

fn run(group: u32) {
    let share = share_of(data_len());
    var largest = 0u;
    for (var k = share.first; k < share.end; k += team) {
        let magnitude = data_at(k) & ~SIGN;
        largest = max(largest, select(0u, magnitude, magnitude < INFINITY));
    }
    let wanted = bitcast<f32>(team_max(largest, team)) * (1.0 / STEPS);
    let scale = select(min(wanted, GREATEST_SCALE), 0.0, wanted < LEAST_SCALE);
    if leads(share) { scales_set(share.row, scale); }
    for (var k = share.first; k < share.end; k += team) {
        let word = data_at(k);
        var steps = 0.0;
        if (word & ~SIGN) == INFINITY {
            steps = select(STEPS, -STEPS, word >= SIGN);
        } else if scale > 0.0 && !is_float_nan(word) {
            steps = clamp(round(bitcast<f32>(word) / scale), -STEPS, STEPS);
        }
        codes_set(k, i32(steps));
    }
}
