//! A breadth-first search. Its frontier is a list whose length the host reads only every few levels.
//!
//! `cargo run --release --example bfs -- [large]`

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use gigabind::view::Unordered;
use gigabind::{Gpu, GpuBindings, GpuList, Slice, SliceMut, gpu};
use gigabind_examples::{noise, sized, timed};

#[gpu]
const UNSEEN: u32 = u32::MAX;
const LEVELS_PER_TEST: u32 = 8;

#[derive(GpuBindings)]
#[gpu(kernel = expand)]
struct Expand<'a> {
    vertex: Slice<'a, u32>,
    #[gpu(whole)]
    starts: Slice<'a, u32>,
    #[gpu(whole)]
    heads: Slice<'a, u32>,
    #[gpu(atomic, unordered)]
    depths: SliceMut<'a, u32>,
    #[gpu(out, append)]
    next: &'a mut GpuList<u32>,
    depth: u32,
}

/// Of all the edges that reach a vertex, only the first to claim it pushes it.
#[gpu]
fn expand(
    vertex: u32,
    starts: &[u32],
    heads: &[u32],
    depths: &Unordered<u32>,
    next: &mut Vec<u32>,
    depth: u32,
) {
    let vertex = vertex as usize;
    for &other in &heads[starts[vertex] as usize..starts[vertex + 1] as usize] {
        if depths.compare_exchange(other as usize, UNSEEN, depth) == UNSEEN {
            next.push(other);
        }
    }
}

fn main() -> Result<()> {
    let len: usize = sized(5003, 1 << 24)?;
    let (mut starts, mut heads) = (vec![0], Vec::new());
    for vertex in 0..len {
        let degree = if vertex == 0 { 9 } else { noise(vertex) % 7 };
        for _ in 0..degree {
            heads.push(noise(len + heads.len()) % len as u32);
        }
        starts.push(heads.len() as u32);
    }
    let mut expected = vec![UNSEEN; len];
    expected[0] = 0;

    let gpu = Gpu::new()?;
    let (on_device, mut depths) =
        ([gpu.upload(&starts)?, gpu.upload(&heads)?], gpu.upload(&expected)?);
    let (mut frontier, mut next) = (gpu.list(len)?, gpu.list(len)?);
    frontier.extend_from_slice(&[0])?;
    timed(gpu.info(), || {
        for depth in 1.. {
            let [starts, heads] = on_device.each_ref().map(Slice::from);
            let (vertex, depths) = ((&frontier).into(), (&mut depths).into());
            gpu.run(Expand { vertex, starts, heads, depths, next: &mut next, depth })?;
            std::mem::swap(&mut frontier, &mut next);
            if depth % LEVELS_PER_TEST == 0 && frontier.is_empty()? {
                break;
            }
        }
        anyhow::Ok(())
    })?;

    let mut queue = VecDeque::from([0]);
    while let Some(vertex) = queue.pop_front() {
        for &other in &heads[starts[vertex] as usize..starts[vertex + 1] as usize] {
            if expected[other as usize] == UNSEEN {
                expected[other as usize] = expected[vertex] + 1;
                queue.push_back(other as usize);
            }
        }
    }
    ensure!(depths.to_vec()? == expected, "a depth differs from the CPU's");
    expected.retain(|depth| *depth != UNSEEN);
    let deepest = expected.iter().max().unwrap_or(&0);
    println!("{} of {len} vertices are within {deepest} steps of the first", expected.len());
    Ok(())
}
