// gigabind writes this file at each build, for editors and for `gigabind check`. Nothing in it runs.
// An editor that follows imports needs this as the kernel's first statement:
// import super::every_role_declarations::{twice, Star, x, row_len, row_at, row_at4, t_len, t_at, t_rows, u, u_at, bins_add, bins_len, hits_push, index, index64, team_lane, team_size};

fn twice(value: f32) -> f32 { var result: f32; return result; }

struct Star {
    mass: f32,
}

var<private> x: f32;

fn row_len() -> u32 { var result: u32; return result; }

fn row_at(k: u32) -> f32 { var result: f32; return result; }

fn row_at4(quad: u32) -> vec4<f32> { var result: vec4<f32>; return result; }

fn t_len() -> u32 { var result: u32; return result; }

fn t_at(row: u32, k: u32) -> Star { var result: Star; return result; }

fn t_rows() -> u32 { var result: u32; return result; }

var<private> u: f32;

fn u_at(dx: i32) -> f32 { var result: f32; return result; }

fn bins_add(j: u32, value: u32) {}

fn bins_len() -> u32 { var result: u32; return result; }

fn hits_push(value: u32) {}

fn index() -> u32 { var result: u32; return result; }

fn index64() -> vec2<u32> { var result: vec2<u32>; return result; }

fn team_lane() -> u32 { var result: u32; return result; }

fn team_size() -> u32 { var result: u32; return result; }
