// `source` is the part of the array from `first` on. Smaller indices wrap around past its end.
fn kernel() {
    let place = indices - first;
    if place < source_len() { out = source_at(place); }
}
