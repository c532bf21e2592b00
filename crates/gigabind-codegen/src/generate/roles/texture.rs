//! `t: &Texture2d<F>` and `&mut`: the texture under its own name, and accessors that check bounds.

use super::declare_called;
use super::role::RoleCodegen;
use crate::generate::checks::Index;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{BindingKind, BindingMode, Field, Role, Scalar, TextureAccess};

pub(super) const TEXTURE: RoleCodegen = RoleCodegen {
    generate,
    accessors,
    is_indexed: true,
    allows_own_binding: true,
    ..RoleCodegen::DEFAULT
};

pub(super) const SAMPLER: RoleCodegen = RoleCodegen {
    generate: |generator, subject| {
        if let BindingMode::Handle(kind) = *generator.program.binding_mode(subject.index) {
            generator.declare_bound(subject, kind, "sampler");
        }
    },
    allows_own_binding: true,
    check_field: |field, _| {
        let message = || format!("the sampler `{}` cannot be written", field.name);
        field.is_writable().then(|| (None, message(), "drop the `mut`"))
    },
    ..RoleCodegen::DEFAULT
};

fn accessors(field: &Field) -> &'static [&'static str] {
    match field.role {
        Role::Texture(it) if it.format.channel() == Scalar::F32 => {
            &["load", "load_masked", "sample", "store", "store_masked", "size"]
        }
        _ => &["load", "load_masked", "store", "store_masked", "size"],
    }
}

const SIZE: &str = "fn $X_size() -> $P { return textureDimensions($X); }";

const LOAD: &str = "\
fn $NAME(gb_at: $P$MASK) -> $V {
    let gb_size = textureDimensions($X);
    $CHECK
    if $INSIDE { return $KEPT; }
    return $V();
}";

const STORE: &str = "\
fn $NAME(gb_at: $P, gb_value: $V$MASK) {
    let gb_size = textureDimensions($X);
    $CHECK
    if $INSIDE { textureStore($X, gb_at, $KEPT); }
}";

/// Samplers round their weights to a few bits, and cannot filter every format on every device.
const SAMPLE: &str = "\
fn $X_sample(gb_uv: $F) -> $V {
    let gb_last = $F(textureDimensions($X)) - 1.0;
    let gb_wanted = gb_uv * (gb_last + 1.0) - 0.5;
    let gb_at = select($F(), select(gb_last, gb_wanted, gb_wanted < gb_last), gb_wanted > $F());
    let gb_low = $P(gb_at);
    let gb_share = gb_at - $F(gb_low);
    return $BLEND;
}";

const BLEND: &str = "\
fn gb_blend(low: vec4<f32>, high: vec4<f32>, share: f32) -> vec4<f32> {
    return select(low * (1.0 - share) + high * share, low, share == 0.0);
}";

fn generate(generator: &mut Generator, subject: Subject) {
    let mode = generator.program.binding_mode(subject.index);
    let BindingMode::Handle(BindingKind::Texture(ty, access)) = *mode else { return };
    generator.declare_bound(subject, BindingKind::Texture(ty, access), &ty.wgsl(access));
    let axes = if ty.axes == 1 { &[""] } else { &[".x", ".y", ".z"][..ty.axes] };
    let inside: Vec<_> = axes.iter().map(|axis| format!("gb_at{axis} < gb_size{axis}")).collect();
    let check = |axis| {
        let (at, size) = (format!("gb_at{axis}"), format!("gb_size{axis}"));
        generator.check(subject, Index::Coordinate, &at, &size)
    };
    let checks: String = axes.iter().map(check).collect();
    let fill = |text: &str| {
        let value = format!("vec4<{}>", ty.format.channel().rust_name());
        wgsl!(
            text,
            P = ty.position("u32"),
            F = ty.position("f32"),
            V = value,
            INSIDE = inside.join(" && ")
        )
    };
    let accessor = |template, name: &str, value: &str| {
        let (mask, kept) = match name.ends_with("masked") {
            true => (", gb_mask: vec4<bool>", format!("select($V(), {value}, gb_mask)")),
            false => ("", value.to_owned()),
        };
        // Sampling at an edge looks past it, and gives that no weight.
        let check = if name.starts_with("gb_") { "" } else { &checks };
        fill(&wgsl!(template, NAME = name, CHECK = check, MASK = mask, KEPT = kept))
    };
    let is_sampled = matches!(access, TextureAccess::Sampled { .. });
    let loaded = if is_sampled { "textureLoad($X, gb_at, 0)" } else { "textureLoad($X, gb_at)" };
    let mut sample = fill(&wgsl!(SAMPLE, BLEND = blend(axes, &[])));
    sample += &format!("\n{}", accessor(LOAD, "gb_$X_load", loaded));
    if generator.calls(subject, "sample") {
        generator.shared(BLEND);
    }
    let helpers = [
        ("size", fill(SIZE)),
        ("load", accessor(LOAD, "$X_load", loaded)),
        ("load_masked", accessor(LOAD, "$X_load_masked", loaded)),
        ("store", accessor(STORE, "$X_store", "gb_value")),
        ("store_masked", accessor(STORE, "$X_store_masked", "gb_value")),
        ("sample", sample),
    ];
    declare_called(generator, subject, &helpers);
}

/// Interpolates along the axes that `corner` has not yet chosen a side of.
fn blend(axes: &[&str], corner: &[&str]) -> String {
    let Some(axis) = axes.get(corner.len()) else {
        return format!("gb_$X_load(gb_low + $P({}))", corner.join(", "));
    };
    let [low, high] = ["0u", "1u"].map(|side| blend(axes, &[corner, &[side]].concat()));
    format!("gb_blend({low}, {high}, gb_share{axis})")
}
