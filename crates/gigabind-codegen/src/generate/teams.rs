//! `team_lane()`, `team_size()`, and the functions that combine a value from each lane of a team.
//!
//! A team that fits a subgroup uses shuffles. A larger one is a whole workgroup, as only then does every
//! lane reach its barriers.

use super::Generator;
use super::roles::{bits_of, extremes_of};
use super::template::{repeat, wgsl};
use crate::floats::Shape;
use crate::{Scalar, Variant};

pub(crate) const TEAM_LANE: &str = "team_lane";
pub(crate) const TEAM_SIZE: &str = "team_size";
pub(crate) const TEAM_SUM: &str = "team_sum";
const TEAM_MIN: &str = "team_min";
pub(crate) const TEAM_OPERATIONS: [&str; 3] = [TEAM_SUM, TEAM_MIN, "team_max"];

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
value = gb_team_$S[gb_team_lane % $SPREADu];
$COMBINE";

/// Floats are compared as keys. NaN gets the `$WORST`, and so is the result only if no lane has a number.
const BY_KEY: &str = "\
fn gb_$NAME_of_$F(share: $F) -> $F {
    let bits = bitcast<$U>(share);
    let key = gb_$NAME_of_$U(select(gb_rank_$F(bits), $WORST, (bits & ~$SIGN) > $INFINITY));
    return bitcast<$F>(select(~key, key & ~$SIGN, key >= $SIGN));
}";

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
    let (scalar, bytes) = (shape.scalar_name().replace("f16", "f32"), shape.scalar.width.into());
    let declarations = match Scalar::from_rust_name(&scalar) {
        Some(float) if float.is_float() && name != TEAM_SUM => {
            let (bits, sign, infinity) = bits_of(float);
            let worst = format!("{}{bits}()", if name == TEAM_MIN { "~" } else { "" });
            let by_key = wgsl!(
                BY_KEY,
                NAME = name,
                F = scalar,
                U = bits,
                SIGN = sign,
                INFINITY = infinity,
                WORST = worst
            );
            [on_scalar(name, bits, bytes, variant), vec![extremes_of(float), by_key]].concat()
        }
        _ => on_scalar(name, &scalar, bytes, variant),
    };
    let body =
        shape.construct(|at| format!("gb_{name}_of_{scalar}({scalar}({}))", shape.part("x", at)));
    (body, declarations)
}

/// Declares the operation `name` on a `scalar` of `bytes`.
fn on_scalar(name: &str, scalar: &str, bytes: u64, variant: &Variant) -> Vec<String> {
    let combine = |other: &str| match name {
        TEAM_SUM => format!("value += {other};"),
        TEAM_MIN => format!("value = min(value, {other});"),
        _ => format!("value = max(value, {other});"),
    };
    let butterfly = |lanes: u32| {
        let shuffles =
            (0..lanes.ilog2()).map(|level| shuffle("subgroupShuffleXor", bytes, 1 << level));
        Vec::from_iter(shuffles.map(|other| combine(&other))).join("\n")
    };
    let size = variant.team_size();
    let width = variant.subgroup_size.unwrap_or(1).min(size);
    let (mut declarations, mut exchange) = (Vec::new(), String::new());
    if size > width {
        // Each subgroup spreads the shares of all over its lanes, and combines those as it did its own.
        let shares = size / width;
        let spread = shares.min(width);
        declarations.push(format!("var<workgroup> gb_team_{scalar}: array<{scalar}, {shares}>;"));
        let later = combine("gb_team_$S[($K + 1u) * $SPREADu + gb_team_lane % $SPREADu]");
        let others = [repeat((shares / spread - 1).into(), &later), butterfly(spread)].join("\n");
        exchange = wgsl!(&wgsl!(EXCHANGE, COMBINE = others), WIDTH = width, SPREAD = spread);
    }
    let text = wgsl!(SCALAR, SHUFFLES = butterfly(width), EXCHANGE = exchange);
    declarations.push(wgsl!(&text, NAME = name, S = scalar));
    declarations
}
