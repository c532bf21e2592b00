const LANES = 64u;
var<workgroup> shares: array<f32, LANES>;

// Every lane gets the greatest of their values, or the sum.
fn combine(lane: u32, value: f32, is_sum: bool) -> f32 {
    workgroupBarrier();
    shares[lane] = value;
    for (var gap = LANES / 2u; gap > 0u; gap /= 2u) {
        workgroupBarrier();
        if lane < gap {
            let other = shares[lane + gap];
            shares[lane] = select(max(shares[lane], other), shares[lane] + other, is_sum);
        }
    }
    return workgroupUniformLoad(&shares[0]);
}

@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_index) lane: u32) {
    var k = lane;
    var top = row_at(0u);
    for (; k < row_len(); k += LANES) { top = max(top, row_at(k)); }
    top = combine(lane, top, false);

    var total = 0.0;
    for (k = lane; k < row_len(); k += LANES) { total += exp(row_at(k) - top); }
    total = combine(lane, total, true);
    for (k = lane; k < row_len(); k += LANES) { row_set(k, exp(row_at(k) - top) / total); }
}
