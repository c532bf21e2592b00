// `source` is the part of the array from the element `first` on. Smaller indices wrap around past its end.

fn gather() {
    out = source_at(indices);
}

// An element is a row of units, which a team moves. What earlier parts gave is kept.
fn gather_rows() {
    let place = indices - first;
    if place >= count { return; }
    for (var k = team_lane(); k < out_len(); k += team_size()) { out_set(k, source_at(place * out_len() + k)); }
}
