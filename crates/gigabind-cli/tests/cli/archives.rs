//! `.npz` archives.

use std::io::{Cursor, Read};

use gigabind::files::ArrayFile;
use zip::CompressionMethod::{self, Deflated, Stored};
use zip::ZipArchive;

use crate::support::{Folder, bytes, npy, npy_values, tensor, zip};

fn floats(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index * 7 % 1013) as f32).collect()
}

fn float_npy(len: usize) -> Vec<u8> {
    npy("<f4", &format!("{len},"), &bytes(&floats(len)))
}

fn unzip(archive: &[u8]) -> Vec<(String, CompressionMethod, Vec<u8>)> {
    let mut archive = ZipArchive::new(Cursor::new(archive)).unwrap();
    let len = archive.len();
    let member = |index| {
        let (mut file, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), file.compression(), bytes)
    };
    (0..len).map(member).collect()
}

#[test]
fn floats_are_mapped_and_all_else_is_kept() {
    let (ids, text) = (npy("<i8", "2,", &bytes(&[5_i64, 6])), npy("<U1", "1,", b"a\0\0\0"));
    let members: [(&str, &[u8]); 6] = [
        ("empty.npy", &npy("<f4", "0,", &[])),
        ("w.npy", &float_npy(3000)),
        ("ids.npy", &ids),
        ("labels.npy", &text),
        ("notes/about.json", b"{}"),
        ("__MACOSX/._w.npy", b"junk"),
    ];
    for method in [Stored, Deflated] {
        let folder = Folder::with(&[("in.npz", &zip(&members, method))]);
        folder.refuses("map 'x *= 2.0;' in.npz -o out.npz", "'labels' holds text");
        folder.refuses("stats in.npz", "'labels' holds text");
        let piped = folder.run("map 'x *= 2;' in.npz --tensor [we]* --tensor ids -o -");
        folder.run("map 'x *= 2;' in.npz --tensor [we]* --tensor i* -o in.npz");
        for (archive, new_ids) in [(folder.read("in.npz"), [5_i64, 6]), (piped, [10, 12])] {
            let out = unzip(&archive);
            assert!(out.iter().map(|it| &it.0).eq(members[..5].iter().map(|it| it.0)));
            assert!(
                npy_values::<f32>(&out[1].2).into_iter().eq(floats(3000).iter().map(|it| it * 2.0))
            );
            assert_eq!((out[1].1, npy_values::<i64>(&out[2].2)), (method, new_ids.to_vec()));
            assert_eq!((&out[3].2, &out[4].2[..]), (&text, &b"{}"[..]));
        }
        assert_eq!(folder.json("stats in.npz --tensor w")["arrays"][0]["max"], 2024.0);
    }
}

#[test]
fn archives_convert_to_and_from_other_formats() {
    let members: [(&str, &[u8]); 2] =
        [("b.npy", &npy("|u1", "3,", &[1, 2, 3])), ("w.npy", &float_npy(9))];
    let folder = Folder::with(&[("in.npz", &zip(&members, Stored))]);
    folder.run("map '' in.npz -o all.safetensors");
    assert_eq!(tensor::<f32>(&folder.read("all.safetensors"), "w"), floats(9));
    assert_eq!(folder.json("info all.safetensors")["arrays"][0]["name"], "w", "it must be aligned");
    folder.run("map 'x += 1;' all.safetensors --tensor b -o one.npy");
    assert_eq!(npy_values::<u8>(&folder.read("one.npy")), [2, 3, 4]);
    folder.run("map '' one.npy -o one.npz --compress");
    let (name, method, content) = unzip(&folder.read("one.npz")).remove(0);
    assert_eq!((&*name, method, npy_values::<u8>(&content)), ("data.npy", Deflated, vec![2, 3, 4]));
    folder.refuses("map '' in.npz -o two.npy", "choose one with --tensor");
    folder.refuses("map '' one.npy -o two.npy --compress", "is for .npz files");
}

#[test]
fn a_member_is_read_at_any_offset_in_any_order() {
    let expected = floats(400_000);
    for method in [Stored, Deflated] {
        let folder = Folder::with(&[("in.npz", &zip(&[("w.npy", &float_npy(400_000))], method))]);
        let file = ArrayFile::open(folder.path("in.npz")).unwrap();
        for first in [10, 500, 300_000, 299_999, 0, 399_000, 7, 200_000, 100_000, 399_000] {
            let mut part = [0.0_f32; 1000];
            file.array("w").unwrap().read(first as u64, &mut part).unwrap();
            assert_eq!(part, expected[first..][..1000]);
        }
        assert_eq!(
            file.arrays()[0].as_slice::<f32>().unwrap().slice(5..).to_vec().unwrap(),
            expected[5..]
        );
    }
}

/// `archive` with another unpacked size for its only member.
fn claiming(mut archive: Vec<u8>, len: usize) -> Vec<u8> {
    let directory = archive.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    for at in [22, directory + 24] {
        archive[at..at + 4].copy_from_slice(&(len as u32).to_le_bytes());
    }
    archive
}

#[test]
fn damaged_and_lying_archives_are_refused() {
    let (small, large) = (float_npy(4), float_npy(5000));
    let bomb = |start: &[u8]| zip(&[("w.npy", &[start, &vec![0; 4 << 20]].concat())], Deflated);
    let whole = zip(&[("w.npy", &large)], Stored);
    let mut flipped = whole.clone();
    flipped[9000] ^= 1;
    let cases = [
        (bomb(&small), "its header is wrong"),
        (claiming(bomb(&small), small.len()), "is larger than its header says"),
        (claiming(bomb(&large), large.len()), "is larger than its header says"),
        (claiming(zip(&[("w.npy", &small)], Deflated), 1 << 30), "than it can hold"),
        (
            claiming(zip(&[("w.npy", &large[..9000])], Deflated), large.len()),
            "is smaller than its header says",
        ),
        (flipped, "its checksum is wrong"),
        (whole[..whole.len() - 30].to_vec(), "truncated"),
        (zip(&[("w.npy", b"text")], Stored), "npy header is invalid"),
        (zip(&[("w.npy", &small), ("w", &small)], Stored), "twice"),
        (zip(&[("archive/data.pkl", b"\x80\x02")], Stored), "PyTorch"),
        (zip(&[("w.npy", &npy("|O", "1,", b"\x80"))], Stored), "Python objects"),
    ];
    for (archive, cause) in cases {
        let folder = Folder::with(&[("in.npz", &archive)]);
        folder.refuses("stats in.npz", cause);
        folder.refuses("map '' in.npz -o out.npz", cause);
    }
    for name in ["../w.npy", "/tmp/w.npy", "a\\..\\..\\w.npy", "C:w.npy"] {
        let folder = Folder::with(&[("in.npz", &zip(&[(name, &small)], Stored))]);
        folder.refuses("map '' in.npz -o out.npz", "could lead outside");
    }
}

#[test]
fn a_failed_run_leaves_no_archive_that_looks_whole() {
    let mut archive = zip(&[("a.npy", &float_npy(9)), ("b.npy", &float_npy(5000))], Stored);
    archive[9000] ^= 1;
    let output =
        Folder::with(&[("in.npz", &archive)]).command("map '' in.npz -o -").output().unwrap();
    assert!(!output.status.success() && ZipArchive::new(Cursor::new(output.stdout)).is_err());
}
