// The workgroup's elements are `teams` rows of `cols`, and a team of lanes takes each.

override teams: u32 = 1u;
override team: u32 = lanes / teams;

// This lane has `iterations` elements, from `first` on in steps of `team`.
struct Share { row: u32, first: u32, iterations: u32 }

fn share_of(len: u32) -> Share {
    let row = lane / team;
    let first = row * cols + lane % team;
    let end = max(first, min((row + 1u) * cols, len));
    return Share(row, first, (end - first + team - 1u) / team);
}

// Whether this lane speaks for a row that exists.
fn leads(share: Share) -> bool {
    return lane % team == 0u && share.iterations > 0u;
}
