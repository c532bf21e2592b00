// The workgroup's elements are `teams` rows of `cols`, and a team of lanes takes each.

override teams: u32 = 1u;
override team: u32 = lanes / teams;

// This lane's elements go from `first` to `end`, in steps of `team`.
struct Share { row: u32, first: u32, end: u32 }

fn share_of(len: u32) -> Share {
    let row = lane / team;
    return Share(row, row * cols + lane % team, min((row + 1u) * cols, len));
}

// Whether this lane speaks for a row that exists.
fn leads(share: Share) -> bool {
    return lane % team == 0u && share.first < share.end;
}
