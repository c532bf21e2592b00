//! `team_lane()`, `team_size()`, and the functions that combine a value from each lane of a team.
//!
//! A team that fits a subgroup uses shuffles. A larger one is a whole workgroup, as only then does every
//! lane reach its barriers.

use super::Generator;
use super::roles::extremes_of;
use super::template::{repeat, wgsl};
use crate::floats::Shape;
use crate::{Scalar, Variant};

pub(crate) const TEAM_LANE: &str = "team_lane";
pub(crate) const TEAM_SIZE: &str = "team_size";
pub(crate) const TEAM_SUM: &str = "team_sum";
pub(crate) const TEAM_OPERATIONS: [&str; 3] = [TEAM_SUM, "team_min", "team_max"];

/// The most workgroup memory that the operations take for each subgroup of a team: one scalar of each type.
pub const TEAM_SHARE_BYTES: u64 = 36;

/// Every lane combines the same values in the same order, and so gets the same bits.
const SCALAR: &str = "\
fn gb_$NAME_of_$S(share: $S) -> $S {
    var value = share;
    $SHUFFLES
    $EXCHANGE
    return value;
}";

/// The first barrier keeps a lane from overwriting what another still reads of the last call.
const EXCHANGE: &str = "\
workgroupBarrier();
if gb_team_lane % $WIDTHu == 0u { gb_team_$S[gb_team_lane / $WIDTHu] = value; }
workgroupBarrier();
value = gb_team_$S[0];
$COMBINE";

/// Subgroup operations on 64 bits take a further feature.
const SHUFFLE_WIDE: &str = "\
bitcast<$S>(u64($SHUFFLE(u32(bitcast<u64>(value)), $GAPu))
    | (u64($SHUFFLE(u32(bitcast<u64>(value) >> 32u), $GAPu)) << 32u))";

/// An expression that passes `value`, a scalar `$S` of `bytes`, through the subgroup `function`.
pub(super) fn shuffle(function: &str, bytes: u64, gap: u32) -> String {
    wgsl!(
        if bytes == 8 { SHUFFLE_WIDE } else { "$SHUFFLE(value, $GAPu)" },
        SHUFFLE = function,
        GAP = gap
    )
}

/// Declares what a team's lanes ask about themselves, and returns the statement that sets it.
pub(super) fn declare_lanes(generator: &mut Generator) -> String {
    if !generator.program.profile().uses_teams {
        return String::new();
    }
    let size = generator.variant.team_size();
    generator.shared("var<private> gb_team_lane: u32;");
    for (name, value) in [(TEAM_LANE, "gb_team_lane".to_owned()), (TEAM_SIZE, format!("{size}u"))] {
        if generator.program.call_of(name).is_some() {
            generator.shared(format!("fn {name}() -> u32 {{ return {value}; }}"));
        }
    }
    if size > 1 { format!("gb_team_lane = gb_lane % {size}u;") } else { String::new() }
}

/// The body of the operation `name` on the value `x` of `shape`, and the declarations that it needs.
pub(super) fn operation(name: &str, shape: Shape, variant: &Variant) -> (String, Vec<String>) {
    let size = variant.team_size();
    if size == 1 {
        return ("x".to_owned(), Vec::new());
    }
    let scalar = shape.scalar_name().replace("f16", "f32");
    let float = Scalar::from_rust_name(&scalar).filter(|it| it.is_float() && name != TEAM_SUM);
    let is_min = name == "team_min";
    let combine = |other: &str| match float {
        _ if name == TEAM_SUM => format!("value += {other};"),
        Some(_) => format!("value = gb_pick_$S(value, {other}, {is_min});"),
        None => format!(
            "{{ let other = {other}; value = select(value, other, (other < value) == {is_min}); }}"
        ),
    };
    let width = variant.subgroup_size.unwrap_or(1).min(size);
    let shuffles = (0..width.ilog2()).map(|level| {
        combine(&shuffle("subgroupShuffleXor", shape.scalar.width.into(), 1 << level))
    });
    let (mut declarations, mut exchange) = (Vec::from_iter(float.map(extremes_of)), String::new());
    if size > width {
        let shares = size / width;
        declarations.push(format!("var<workgroup> gb_team_{scalar}: array<{scalar}, {shares}>;"));
        let others = repeat(u64::from(shares) - 1, &combine("gb_team_$S[$K + 1u]"));
        exchange = wgsl!(EXCHANGE, WIDTH = width, COMBINE = others);
    }
    let text =
        wgsl!(SCALAR, SHUFFLES = shuffles.collect::<Vec<_>>().join("\n"), EXCHANGE = exchange);
    declarations.push(wgsl!(&text, NAME = name, S = scalar));
    let body =
        shape.construct(|at| format!("gb_{name}_of_{scalar}({scalar}({}))", shape.part("x", at)));
    (body, declarations)
}
