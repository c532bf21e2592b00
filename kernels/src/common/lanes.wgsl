// Values combine in a butterfly within each squad of 32 lanes, and then squad after squad. So floats
// round alike at any subgroup size, and with none. Every lane of the workgroup must make each call
// here. A team is `team` neighbouring lanes.
//
// The butterfly is written out, as drivers do not unroll a loop that may hold a barrier.

const SQUAD = 32u;
override lanes: u32 = 256u;
override squads: u32 = (lanes + SQUAD - 1u) / SQUAD;
var<private> lane: u32;
var<workgroup> squad_totals: array<u32, squads>;

fn exchange_through_memory(value: u32, gap: u32) -> u32 {
    offers[lane] = value;
    workgroupBarrier();
    let other = offers[lane ^ gap];
    workgroupBarrier();
    return other;
}

fn share_total(total: u32) {
    // An earlier call may still be reading.
    workgroupBarrier();
    if lane % SQUAD == 0u { squad_totals[lane / SQUAD] = total; }
    workgroupBarrier();
}

// How words combine: as the greater, or else as the sum of floats or of integers.
struct Way { is_max: bool, floats: bool }

fn combine(a: u32, b: u32, way: Way) -> u32 {
    return select(add(a, b, way.floats), max(a, b), way.is_max);
}

fn combine_across(value: u32, gap: u32, team: u32, way: Way) -> u32 {
    if gap >= team { return value; }
    return combine(value, exchange(value, gap), way);
}

fn team_total(value: u32, team: u32, way: Way) -> u32 {
    var total = combine_across(value, 1u, team, way);
    total = combine_across(total, 2u, team, way);
    total = combine_across(total, 4u, team, way);
    total = combine_across(total, 8u, team, way);
    total = combine_across(total, 16u, team, way);
    if team <= SQUAD { return total; }
    share_total(total);
    let first = lane / team * (team / SQUAD);
    total = squad_totals[first];
    for (var i = 1u; i < team / SQUAD; i++) { total = combine(total, squad_totals[first + i], way); }
    return total;
}

fn team_max(value: u32, team: u32) -> u32 {
    return team_total(value, team, Way(true, false));
}

fn team_sum(value: u32, team: u32, floats: bool) -> u32 {
    return team_total(value, team, Way(false, floats));
}

struct Prefix { before: u32, total: u32 }

fn prefix_across(own: Prefix, gap: u32, floats: bool) -> Prefix {
    if gap >= lanes { return own; }
    let other = exchange(own.total, gap);
    let before = select(own.before, add(other, own.before, floats), (lane & gap) != 0u);
    return Prefix(before, add(own.total, other, floats));
}

// The sum of the lanes before this one, and of all.
fn lanes_prefix(value: u32, floats: bool) -> Prefix {
    var inner = prefix_across(Prefix(0u, value), 1u, floats);
    inner = prefix_across(inner, 2u, floats);
    inner = prefix_across(inner, 4u, floats);
    inner = prefix_across(inner, 8u, floats);
    inner = prefix_across(inner, 16u, floats);
    if lanes <= SQUAD { return inner; }
    share_total(inner.total);
    var outer = Prefix();
    for (var squad = 0u; squad < squads; squad++) {
        outer.before = select(outer.before, outer.total, squad == lane / SQUAD);
        outer.total = add(outer.total, squad_totals[squad], floats);
    }
    return Prefix(add(outer.before, inner.before, floats), outer.total);
}
