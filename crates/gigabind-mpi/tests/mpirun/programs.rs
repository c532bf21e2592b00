//! What each rank runs.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use gigabind::files::ArrayFile;
use gigabind::{GpuBindings, Network};
use gigabind_mpi::Cluster;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};

use crate::jobs::Rank;

type Outcome = Result<(), Box<dyn Error>>;

pub(crate) fn run(words: &[&str]) -> gigabind::Result<()> {
    let settings =
        |builder: gigabind::GpuBuilder| builder.max_chunk_bytes(2048).pipeline_cache(None);
    gigabind_mpi::run_with(settings, |cluster| match *words {
        ["jobs"] => jobs(cluster),
        ["message", len] => message(cluster, len.parse()?),
        ["receiving"] => receiving(cluster),
        ["stop", how] => stop(cluster, how),
        ["files", folder] => files(cluster, folder.as_ref()),
        ["map", folder, by, fatal] => {
            map(cluster, folder.as_ref(), by.parse()?, fatal.parse().ok())
        }
        _ => Err("there is no such program".into()),
    })?;
    assert!(gigabind_mpi::run(|_| Ok(())).is_err(), "MPI cannot start twice");
    println!("finished");
    Ok(())
}

fn jobs(cluster: &Cluster) -> Outcome {
    assert_eq!(cluster.node_rank(), cluster.rank());
    Rank { gpu: cluster.gpu(), network: cluster }.every_job();

    let word = |at: u64| (at as u32 + 1).wrapping_mul(0x9e37_79b9);
    for len in [2, 5003] {
        let mut on_host = Vec::from_iter(cluster.share(len).map(word));
        let mut resident = cluster.gpu().upload(&on_host)?;
        cluster.inclusive_scan(&mut on_host)?;
        cluster.exclusive_scan(&mut resident)?;
        let mut sums = vec![0_u32];
        (0..len).for_each(|at| sums.push(sums[at as usize].wrapping_add(word(at))));
        assert_eq!(cluster.all_gather(&on_host)?, sums[1..]);
        assert_eq!(cluster.all_gather(&resident.to_vec()?)?, sums[..len as usize]);
    }
    Ok(())
}

/// The first rank sends `len` bytes to the last.
fn message(cluster: &Cluster, len: usize) -> Outcome {
    let period =
        Vec::from_iter((0..1_000_003_u32).map(|it| (it.wrapping_mul(0x9e37_79b9) >> 24) as u8));
    let last = cluster.ranks() - 1;
    let bytes = period.repeat(if cluster.rank() == 0 { len.div_ceil(period.len()) } else { 0 });
    let mut outgoing = vec![&[][..]; cluster.ranks()];
    outgoing[last] = &bytes[..len.min(bytes.len())];
    let incoming = cluster.exchange(&outgoing)?;
    assert_eq!(incoming[0].len(), if cluster.rank() == last { len } else { 0 });
    assert!(incoming[0].chunks(period.len()).all(|piece| *piece == period[..piece.len()]));
    Ok(())
}

/// Exchanges messages while a receive of the user's own waits for any message from any rank.
fn receiving(cluster: &Cluster) -> Outcome {
    let (world, ranks) = (SimpleCommunicator::world(), cluster.ranks() as i32);
    let pending = world.any_process().immediate_receive::<i32>();
    assert!(cluster.all_gather(&[world.rank()])?.into_iter().eq(0..ranks));
    world.process_at_rank((world.rank() + 1) % ranks).send(&(100 + world.rank()));
    assert_eq!(pending.get().0, 100 + (world.rank() + ranks - 1) % ranks);
    Ok(())
}

fn stop(cluster: &Cluster, how: &str) -> Outcome {
    match (cluster.rank(), how) {
        (1, "error") => Err("the disk is on fire".into()),
        (1, "panic") => panic!("the disk is on fire"),
        (1, _) => Ok(()),
        _ => Ok(cluster.run(Difference { x: &[1], step: &mut [0] }).map(drop)?),
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { step_up = x_at(1) - x; }")]
struct Difference<'a> {
    #[gpu(halo = 1, edge = clamp)]
    x: &'a [u32],
    #[gpu(out, name = "step_up")]
    step: &'a mut [u32],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x++; spare++; }")]
struct Both<'a> {
    x: &'a mut [u32],
    spare: &'a mut [u32],
}

fn files(cluster: &Cluster, folder: &Path) -> Outcome {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { for (var k = 0u; k < 7u; k++) { y_set(k, x_at(k) + index()); } }")]
    struct Narrow<'a> {
        #[gpu(rows = 7)]
        x: &'a [u32],
        #[gpu(out, rows = 7)]
        y: &'a mut [u8],
    }
    let file = ArrayFile::open(folder.join("in.npy"))?;
    let array = &file.arrays()[0];
    let x = cluster.read::<u32>(array)?;
    assert!(x.len().is_multiple_of(7) && cluster.read::<f32>(array).is_err());
    let mut step = vec![0; x.len()];
    cluster.run(Difference { x: &x, step: &mut step })?;
    cluster.write(folder.join("steps"), &step)?;
    cluster
        .convert_file(array, folder.join("bytes"), 300, |shard, x, y| shard.run(Narrow { x, y }))?;

    let floats = Vec::from_iter(x.iter().map(|it| gigabind::f8_e4m3::from_bits(*it as u8)));
    cluster.write(folder.join("floats"), &floats)?;

    // A halo would end at each shard's edge.
    let refused = cluster.convert_file(array, folder.join("cut"), 9, |shard, x, step| {
        shard.run(Difference { x, step })
    });
    assert!(refused.unwrap_err().to_string().contains("no halo"));
    let twice = cluster.map_file(array, folder.join("twice"), 300, |shard, x| {
        shard.run(Both { spare: &mut x.to_vec(), x })
    });
    assert!(twice.unwrap_err().to_string().contains("only the shard"));

    // The last rank alone cannot write, and all must still be in step afterwards.
    let (blocked, last) = (folder.join("blocked"), cluster.ranks() - 1);
    std::fs::create_dir_all(
        blocked.join(format!("shard-{last:05}-of-{:05}.npy/in the way", last + 1)),
    )?;
    let error = cluster.write(&blocked, &step).unwrap_err();
    assert_eq!(matches!(error, gigabind::Error::Rank { .. }), cluster.rank() != last, "{error}");
    assert_eq!(cluster.all_gather(&[cluster.rank()])?, Vec::from_iter(0..=last));
    assert!(!blocked.join("shards.txt").exists());
    Ok(())
}

/// The rank that comes to the shard `fatal` is killed.
fn map(cluster: &Cluster, folder: &Path, by: u32, fatal: Option<u64>) -> Outcome {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x = x * by + index(); }")]
    struct Scale<'a> {
        x: &'a mut [u32],
        by: u32,
    }
    let file = ArrayFile::open(folder.join("in.npy"))?;
    let shards = cluster.map_file(&file.arrays()[0], folder.join("out"), 105, |shard, x| {
        if Some(shard.number()) == fatal {
            Command::new("sh").args(["-c", "kill -KILL $PPID"]).status().unwrap();
        }
        shard.run(Scale { x, by })
    })?;
    println!("skipped {}.", shards.skipped);
    Ok(())
}
