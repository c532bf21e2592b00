// Values combine in a butterfly, so floats round alike at any subgroup size, and with none.
// Every lane of the workgroup must make each call here. A team is `team` neighbouring lanes.

override lanes: u32 = 256u;
var<private> lane: u32;
var<workgroup> offers: array<u32, lanes>;

fn exchange_through_memory(value: u32, gap: u32) -> u32 {
    offers[lane] = value;
    workgroupBarrier();
    let other = offers[lane ^ gap];
    workgroupBarrier();
    return other;
}

fn team_max(value: u32, team: u32) -> u32 {
    var most = value;
    for (var gap = 1u; gap < team; gap *= 2u) { most = max(most, exchange(most, gap)); }
    return most;
}

// `floats` says how the words add.
fn team_sum(value: u32, team: u32, floats: bool) -> u32 {
    var total = value;
    for (var gap = 1u; gap < team; gap *= 2u) { total = add(total, exchange(total, gap), floats); }
    return total;
}

struct Prefix { before: u32, total: u32 }

// The sum of the lanes before this one, and of all.
fn lanes_prefix(value: u32, floats: bool) -> Prefix {
    var prefix = Prefix(0u, value);
    for (var gap = 1u; gap < lanes; gap *= 2u) {
        let other = exchange(prefix.total, gap);
        prefix.before = select(prefix.before, add(other, prefix.before, floats), (lane & gap) != 0u);
        prefix.total = add(prefix.total, other, floats);
    }
    return prefix;
}
