//! Starts this very program under `mpirun`, where it is a rank and runs one of `programs`.

#[path = "../../../../tests/tests/suite/ranks/jobs.rs"]
mod jobs;
mod programs;

use std::path::Path;
use std::process::{Command, Stdio};

use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, Format, Header};
use libtest_mimic::{Arguments, Trial};

/// Everything stays on the loopback interface.
const FLAGS: &str = "--oversubscribe --bind-to none --mca pml ob1 --mca btl tcp,self \
                     --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo";

const TIMEOUT_SECONDS: &str = "200";

/// The status with which `mpirun` reports that.
const TIMED_OUT: i32 = 110;

fn main() -> gigabind::Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    if let ["as-rank", words @ ..] = &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        return programs::run(words);
    }
    macro_rules! trials {
        ($($test:ident),*) => {vec![$(Trial::test(stringify!($test), || Ok($test()))),*]};
    }
    let trials = trials![
        every_role_and_scan_gives_what_one_process_does,
        a_message_of_several_pieces_arrives_whole,
        a_message_may_pass_the_range_of_an_mpi_count,
        a_pending_receive_of_the_users_takes_none_of_our_messages,
        a_rank_that_stops_ends_the_job_with_its_error,
        a_file_is_read_in_ranges_and_written_in_shards,
        a_rerun_after_a_killed_rank_skips_what_is_finished_and_still_right,
        a_folder_with_stamps_of_version_1_opens_and_a_rerun_completes_it
    ];
    // Ranks spin while they wait, so jobs would starve each other.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials).exit()
}

/// Whether the job succeeded, and all that it printed. It must not hang.
fn mpirun(ranks: usize, words: &[&str]) -> (bool, String) {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|it| it.stdout == b"0\n");
    let output = Command::new("mpirun")
        .args(is_root.then_some("--allow-run-as-root"))
        .args(FLAGS.split_whitespace())
        .args(["--timeout", TIMEOUT_SECONDS, "-n", &ranks.to_string()])
        .arg(std::env::current_exe().unwrap())
        .arg("as-rank")
        .args(words)
        .stdin(Stdio::null())
        .output()
        .expect("mpirun must be installed");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_ne!(output.status.code(), Some(TIMED_OUT), "{words:?} hung:\n{text}");
    (output.status.success(), text)
}

#[track_caller]
fn succeeds(ranks: usize, words: &[&str]) -> String {
    let (has_succeeded, text) = mpirun(ranks, words);
    assert!(has_succeeded && text.matches("finished").count() == ranks, "{ranks} ranks:\n{text}");
    text
}

fn every_role_and_scan_gives_what_one_process_does() {
    (1..=3).for_each(|ranks| drop(succeeds(ranks, &["jobs"])));
}

fn a_message_of_several_pieces_arrives_whole() {
    succeeds(3, &["message", "70000001"]);
}

/// It takes 4.4 GB of memory.
fn a_message_may_pass_the_range_of_an_mpi_count() {
    succeeds(2, &["message", "2200000000"]);
}

fn a_pending_receive_of_the_users_takes_none_of_our_messages() {
    succeeds(2, &["receiving"]);
}

fn a_rank_that_stops_ends_the_job_with_its_error() {
    for (how, expected) in [
        ("error", "error on rank 1: the disk is on fire"),
        ("panic", "the disk is on fire"),
        ("return", "rank 1 failed: its program returned"),
    ] {
        let (has_succeeded, text) = mpirun(3, &["stop", how]);
        assert!(!has_succeeded && text.contains(expected) && !text.contains("finished"), "{text}");
    }
}

/// 1,000 rows of 7.
fn write_input(path: &Path, last: u32) -> Vec<u32> {
    let values = Vec::from_iter((1..7000).map(|it| it * 7919 % 10_007).chain([last]));
    let header = Header::new(Format::Npy, vec![ArrayInfo::new("data", DType::U32, &[1000, 7])]);
    let mut writer = ArrayWriter::create(path, header).unwrap();
    writer.write(&values).unwrap();
    writer.finish().unwrap();
    values
}

fn read_shards<T: gigabind::GpuType>(folder: &Path) -> Vec<T> {
    let list = std::fs::read_to_string(folder.join("shards.txt")).unwrap();
    let read = |name| ArrayFile::open(folder.join(name)).unwrap().arrays()[0].to_vec().unwrap();
    list.lines().flat_map(read).collect()
}

fn a_file_is_read_in_ranges_and_written_in_shards() {
    for ranks in 1..=3 {
        let folder = tempfile::tempdir().unwrap();
        let x = write_input(&folder.path().join("in.npy"), 5);
        succeeds(ranks, &["files", folder.path().to_str().unwrap()]);
        let steps = (0..x.len()).map(|at| x[(at + 1).min(x.len() - 1)].wrapping_sub(x[at]));
        assert!(read_shards::<u32>(&folder.path().join("steps")).into_iter().eq(steps));
        let bytes = x.iter().zip(0..).map(|(x, at)| (x + at / 7) as u8);
        assert!(read_shards::<u8>(&folder.path().join("bytes")).into_iter().eq(bytes));
        let floats = read_shards::<gigabind::f8_e4m3>(&folder.path().join("floats"));
        assert!(floats.iter().map(|it| it.to_bits()).eq(x.iter().map(|it| *it as u8)));
    }
}

fn a_rerun_after_a_killed_rank_skips_what_is_finished_and_still_right() {
    let folder = tempfile::tempdir().unwrap();
    let (path, input, out) =
        (folder.path().to_str().unwrap(), folder.path().join("in.npy"), folder.path().join("out"));
    let shard = |number: u64| out.join(format!("shard-{number:05}-of-00010.npy"));
    let check = |ranks, x: &[u32], by: u32, skipped: usize| {
        let text = succeeds(ranks, &["map", path, &by.to_string(), "none"]);
        assert!(text.contains(&format!("skipped {skipped}.")), "{text}");
        let expected = x.iter().zip(0..).map(|(x, at)| x * by + at);
        assert!(read_shards::<u32>(&out).into_iter().eq(expected));
    };
    let x = write_input(&input, 5);
    // Rank 1 of 2 has the odd shards, and is killed at its third.
    assert!(!mpirun(2, &["map", path, "3", "5"]).0);
    assert!(shard(3).exists() && !shard(5).exists() && !out.join("shards.txt").exists());
    let has_stamp = |it: &u64| out.join(format!(".shard-{it:05}-of-00010.npy.stamp")).exists();
    let (finished, written) =
        ((0..10).filter(has_stamp).count(), || shard(3).metadata().unwrap().modified().unwrap());
    let first_written = written();
    check(3, &x, 3, finished);
    assert_eq!(written(), first_written);
    assert_eq!(ArrayFile::open(shard(9)).unwrap().arrays()[0].info().shape, [55, 7]);

    // A shard that is cut short is made again, as is one whose input has changed.
    std::fs::write(shard(2), &std::fs::read(shard(2)).unwrap()[..200]).unwrap();
    let x = write_input(&input, 6);
    check(1, &x, 3, 8);
    // A run with another parameter that is killed must not leave its shards passing for these.
    assert!(!mpirun(1, &["map", path, "4", "5"]).0);
    assert!(!out.join("shards.txt").exists());
    check(2, &x, 3, 5);

    // So is one whose data has been lost on the disk, though its size and its header are right.
    let mut zeroed = std::fs::read(shard(7)).unwrap();
    zeroed[128..].fill(0);
    std::fs::write(shard(7), zeroed).unwrap();
    check(1, &x, 3, 9);
}

/// `tests/stamp-1` is what the program `map` left, with 3 for `by`, while that version was current.
fn a_folder_with_stamps_of_version_1_opens_and_a_rerun_completes_it() {
    let (stored, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stamp-1"), tempfile::tempdir().unwrap());
    let expected = Vec::from_iter((0..250).map(|at| at * 7919 % 10_007 * 3 + at));
    assert_eq!(read_shards::<u32>(&stored.join("out")), expected);

    let out = folder.path().join("out");
    std::fs::create_dir(&out).unwrap();
    std::fs::copy(stored.join("in.npy"), folder.path().join("in.npy")).unwrap();
    for file in stored.join("out").read_dir().unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        // As if the last shard had not been reached.
        if !name.contains("shard-00002") && name != "shards.txt" {
            std::fs::copy(file.path(), out.join(name)).unwrap();
        }
    }
    for skipped in ["skipped 0.", "skipped 3."] {
        assert!(
            succeeds(2, &["map", folder.path().to_str().unwrap(), "3", "none"]).contains(skipped)
        );
        assert_eq!(read_shards::<u32>(&out), expected);
    }
}
