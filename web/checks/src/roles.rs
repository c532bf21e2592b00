//! Each role, on more data than a binding holds.

use gigabind::formats::Rgba8Unorm;
use gigabind::view::Group;
use gigabind::{Gpu, GpuBindings, GpuType, Result, Texture2d, f16, gpu};

use crate::{LEN, assert_same, noise};

pub(crate) async fn elements(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { y = y * by + x + index(); }")]
    struct Mix<'a> {
        x: &'a [u8],
        y: &'a mut [u32],
        by: u32,
    }
    let (x, mut y) = (Vec::from_iter((0..LEN).map(|it| (it % 251) as u8)), noise(LEN));
    let report = gpu.run_async(Mix { x: &x, y: &mut y, by: 3 }).await?;
    assert!(report.chunks() >= 3);
    let mixed = |(at, y): (u32, u32)| y.wrapping_mul(3).wrapping_add(at % 251 + at);
    assert_same(&y, (0..).zip(noise(LEN)).map(mixed));
    Ok(())
}

pub(crate) async fn packed_structs(gpu: &Gpu) -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, GpuType)]
    #[repr(C)]
    struct Particle {
        position: [f32; 3],
        heat: f16,
        kind: u16,
    }
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { p.position.z += p.heat; p.heat *= 2.0; p.kind++; }")]
    struct Lift<'a> {
        p: &'a mut [Particle],
    }
    let particle = |at: usize, steps: u16| {
        let heat = (at % 100) as f32;
        Particle {
            position: [at as f32, 1.0, heat * f32::from(steps)],
            heat: f16::from_f32(heat * f32::from(1 + steps)),
            kind: at as u16 + steps,
        }
    };
    let mut p = Vec::from_iter((0..LEN).map(|at| particle(at, 0)));
    gpu.run_async(Lift { p: &mut p }).await?;
    assert_same(&p, (0..LEN).map(|at| particle(at, 1)));
    Ok(())
}

pub(crate) async fn rows(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(
        wgsl = "fn kernel() { for (var k = 0u; k < m_len(); k++) { back_set(4u - k, m_at(k)); } }"
    )]
    struct Reverse<'a> {
        #[gpu(rows = 5)]
        m: &'a [u32],
        #[gpu(out, rows = 5)]
        back: &'a mut [u32],
    }
    let (m, mut back) = (noise(5 * LEN), vec![1; 5 * LEN]);
    gpu.run_async(Reverse { m: &m, back: &mut back }).await?;
    assert_same(&back, m.chunks(5).flat_map(|row| row.iter().rev().copied()));
    Ok(())
}

pub(crate) async fn teams(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
fn kernel() {
    var sum = 0u;
    for (var c = team_lane(); c < m_len(); c += team_size()) { sum += m_at(c); }
    sum = team_sum(sum);
    for (var c = team_lane(); c < m_len(); c += team_size()) { rest_set(c, sum - m_at(c)); }
    stats.keys = array(sum, 1u, 2u, 3u, index());
    weights_add(0u, 0.5 * f32(team_lane() == 0u));
}")]
    struct Rest<'a> {
        #[gpu(rows = 48)]
        m: &'a [u32],
        #[gpu(out, rows = 48)]
        rest: &'a mut [u32],
        stats: &'a mut [Stats],
        #[gpu(atomic)]
        weights: &'a mut [f32],
    }
    #[derive(Clone, Copy, Debug, PartialEq, GpuType)]
    #[repr(C)]
    struct Stats {
        keys: [u32; 5],
        kept: [u32; 2],
    }
    let (m, mut rest, mut weights) = (noise(48 * 900), vec![9; 48 * 900], [0.0]);
    let mut stats = vec![Stats { keys: [9; 5], kept: [7; 2] }; 900];
    gpu.run_async(Rest { m: &m, rest: &mut rest, stats: &mut stats, weights: &mut weights })
        .await?;
    let sum = |row: usize| m[48 * row..][..48].iter().fold(0, |sum: u32, it| sum.wrapping_add(*it));
    assert_same(&rest, (0..m.len()).map(|at| sum(at / 48).wrapping_sub(m[at])));
    assert_same(
        &stats,
        (0..900).map(|row| Stats { keys: [sum(row), 1, 2, 3, row as u32], kept: [7; 2] }),
    );
    assert_eq!(weights, [450.0]);
    Ok(())
}

pub(crate) async fn halos(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(shape = size, wgsl = "fn kernel() { next = u_at(1, 0) ^ (u_at(0, -1) >> 1u); }")]
    struct Step<'a> {
        #[gpu(halo = 1, edge = wrap)]
        u: &'a [u32],
        #[gpu(out)]
        next: &'a mut [u32],
        size: [u32; 2],
    }
    let (width, height) = (201, 199);
    let (u, mut next) = (noise(width * height), vec![0; width * height]);
    gpu.run_async(Step { u: &u, next: &mut next, size: [width as u32, height as u32] }).await?;
    let at = |x: usize, y: usize| u[y % height * width + x % width];
    let step = |x, y| at(x + 1, y) ^ (at(x, y + height - 1) >> 1);
    assert_same(&next, (0..u.len()).map(|it| step(it % width, it / width)));
    Ok(())
}

pub(crate) async fn tables(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { back_set(back_len() - 1u - index(), t_at(j % t_len())); }")]
    struct LookUp<'a> {
        j: &'a [u32],
        #[gpu(whole)]
        t: &'a [u32],
        #[gpu(whole, out)]
        back: &'a mut [u32],
    }
    let (words, mut back) = (noise(LEN), vec![0; LEN]);
    gpu.run_async(LookUp { j: &words, t: &words, back: &mut back }).await?;
    assert_same(&back, words.iter().rev().map(|j| words[*j as usize % LEN]));
    Ok(())
}

pub(crate) async fn reductions(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
fn then(f: vec2u, g: vec2u) -> vec2u { return vec2(f.x * g.x, f.y * g.x + g.y); }
fn kernel() { total = x; least = f32(x % 1000u) - 0.5; line = vec2(x | 1u, index()); }")]
    struct Fold<'a> {
        x: &'a [u32],
        #[gpu(reduce = sum)]
        total: &'a mut u32,
        #[gpu(out, reduce = min)]
        least: &'a mut f32,
        #[gpu(out, reduce = then, identity = "vec2(1u, 0u)")]
        line: &'a mut [u32; 2],
    }
    let (x, mut total, mut least, mut line) = (noise(LEN), 7, -9.0, [0; 2]);
    gpu.run_async(Fold { x: &x, total: &mut total, least: &mut least, line: &mut line }).await?;
    assert_eq!(total, x.iter().fold(7_u32, |sum, x| sum.wrapping_add(*x)));
    assert_eq!(Some(least), x.iter().map(|x| x % 1000).min().map(|it| it as f32 - 0.5));
    let then = |[a, b]: [u32; 2], (at, x): (u32, &u32)| {
        [a.wrapping_mul(x | 1), b.wrapping_mul(x | 1).wrapping_add(at)]
    };
    assert_eq!(line, (0..).zip(&x).fold([1, 0], then));
    Ok(())
}

pub(crate) async fn atomics_and_appends(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
fn kernel() {
    counts_add(x % 7u, 1.0);
    for (var k = 0u; k < x % 4u; k++) { hits_push(index() + k); }
}")]
    struct Tally<'a> {
        x: &'a [u32],
        #[gpu(atomic)]
        counts: &'a mut [f32],
        #[gpu(append)]
        hits: &'a mut Vec<u32>,
    }
    let (x, mut counts, mut hits) = (noise(LEN), [0.0; 7], Vec::new());
    gpu.run_async(Tally { x: &x, counts: &mut counts, hits: &mut hits }).await?;
    assert_same(&counts, (0..7).map(|bin| x.iter().filter(|x| *x % 7 == bin).count() as f32));
    assert_same(&hits, (0..).zip(&x).flat_map(|(at, x)| at..at + x % 4));
    Ok(())
}

pub(crate) async fn workgroups(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
var<workgroup> tile: array<u32, 64>;
@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var first = 0u; first < m_len(); first += 64u) {
        tile[lane] = m_at(first + lane);
        workgroupBarrier();
        m_set(first + lane, tile[63u - lane] ^ masks[lane % masks_len()]);
        workgroupBarrier();
    }
}")]
    struct Flip<'a> {
        #[gpu(rows = 128)]
        m: &'a mut [u32],
        masks: &'a [u32],
    }
    let (before, masks) = (noise(128 * 299 + 64), [1, 20]);
    let mut m = before.clone();
    gpu.dispatch_async(Flip { m: &mut m, masks: &masks }, [300, 1, 1]).await?;
    assert_same(&m, (0..m.len()).map(|at| before[at ^ 63] ^ masks[at % 2]));
    Ok(())
}

pub(crate) async fn textures(gpu: &Gpu) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(shape = after, wgsl = "fn kernel() { after_store(coord(), 1.0 - before_load(coord())); }")]
    struct Invert<'a> {
        before: &'a Texture2d<Rgba8Unorm>,
        #[gpu(out)]
        after: &'a mut Texture2d<Rgba8Unorm>,
    }
    let pixels = Vec::from_iter(noise(201 * 199).into_iter().map(u32::to_le_bytes));
    let before = gpu.upload_texture_async([201, 199], &pixels).await?;
    let mut after = gpu.texture_async([201, 199]).await?;
    gpu.run_async(Invert { before: &before, after: &mut after }).await?;
    assert_same(&after.to_vec_async().await?, pixels.iter().map(|it| it.map(|it| 255 - it)));
    Ok(())
}

/// A browser refuses a barrier unless it can tell that every lane reaches it.
pub(crate) async fn workgroups_in_rust(gpu: &Gpu) -> Result<()> {
    #[gpu]
    fn running_sums(group: Group<64>, row: &mut [u32]) {
        let mut carry = 0;
        for first in (0..row.len()).step_by(64) {
            let (sums, total) =
                group.inclusive_scan(|lane| row.get(first + lane.x).copied().unwrap_or(0));
            group.each(|lane| {
                if first + lane.x < row.len() {
                    row[first + lane.x] = carry + sums[lane];
                }
            });
            carry += total;
        }
        if group.id()[0] == 0 {
            println!("the first row adds up to {carry}");
        }
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = running_sums)]
    struct RunningSums<'a> {
        #[gpu(rows = 100)]
        row: &'a mut [u32],
    }
    let mut row = Vec::from_iter(0..950);
    gpu.dispatch_async(RunningSums { row: &mut row }, [10, 1, 1]).await?;
    assert_same(&row, (0..950).map(|at| (at / 100 * 100..=at).sum()));
    Ok(())
}
