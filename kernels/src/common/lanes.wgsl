// Running totals across a workgroup, by the shader's own `combine`, which need not commute and has zero as its
// identity. The shader sets `uses_y` and `uses_z` if those parts of a value matter.
//
// Values combine in a butterfly within each warp of 32 lanes, and then warp after warp. So floats round
// alike at any subgroup size, and with none. Every lane of the workgroup must make each call here.
//
// The butterfly is written out, as drivers do not unroll a loop that may hold a barrier.

alias Value = vec3u;

const WARP = 32u;
override lanes: u32 = 256u;
override warp = min(lanes, WARP);
override warps = lanes / warp;
// The driver may pick any subgroup size from `narrowest` to `widest`. Both are zero with no subgroups.
override subgroups: u32 = 0u;
override narrowest = subgroups & 0xfffu;
override widest = (subgroups >> 12u) & 0xfffu;

var<private> lane: u32;
var<workgroup> offers: array<Value, select(lanes, 1u, narrowest >= WARP)>;
var<workgroup> warp_totals: array<Value, warps>;

// The total of the lanes before this one, and of all.
struct Prefix { before: Value, total: Value }

fn used_parts(value: Value) -> Value {
    return select(Value(), value, vec3(true, uses_y, uses_z));
}

fn exchange_through_memory(value: Value, gap: u32) -> Value {
    offers[lane] = value;
    workgroupBarrier();
    let other = offers[lane ^ gap];
    workgroupBarrier();
    return used_parts(other);
}

fn prefix_across(own: Prefix, gap: u32) -> Prefix {
    if gap >= lanes { return own; }
    let other = exchange(own.total, gap);
    let is_later = (lane & gap) != 0u;
    return Prefix(
        select(own.before, combine(other, own.before), is_later),
        select(combine(own.total, other), combine(other, own.total), is_later),
    );
}

fn warp_prefix(value: Value) -> Prefix {
    var prefix = prefix_across(Prefix(Value(), value), 1u);
    prefix = prefix_across(prefix, 2u);
    prefix = prefix_across(prefix, 4u);
    prefix = prefix_across(prefix, 8u);
    return prefix_across(prefix, 16u);
}

// The same among warps, each of whose lanes has its `total`.
fn across_warps(total: Value) -> Prefix {
    // An earlier call may still be reading.
    workgroupBarrier();
    if lane % warp == 0u { warp_totals[lane / warp] = total; }
    workgroupBarrier();
    var prefix = Prefix();
    for (var other = 0u; other < warps; other++) {
        prefix.before = select(prefix.before, prefix.total, other == lane / warp);
        prefix.total = combine(prefix.total, used_parts(warp_totals[other]));
    }
    return prefix;
}

fn lanes_prefix(value: Value) -> Prefix {
    let inner = warp_prefix(value);
    let outer = across_warps(inner.total);
    return Prefix(combine(outer.before, inner.before), outer.total);
}
