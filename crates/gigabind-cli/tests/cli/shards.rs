//! Sharded checkpoints.

use std::fs;

use gigabind::files::{ArrayFile, ArrayWriter, FileProblem};
use serde_json::{Value, json};

use crate::support::{Folder, METADATA, bytes, safetensors, tensor};

const INDEX: &str = "model.safetensors.index.json";
const SHARDS: [&str; 2] = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];

fn index(files: [&str; 2]) -> Vec<u8> {
    let map = json!({ "a": files[0], "ids": files[0], "b": files[1] });
    json!({ "metadata": { "total_size": 36, "own": 1 }, "weight_map": map })
        .to_string()
        .into_bytes()
}

/// A checkpoint in `model`, with files beside it.
fn checkpoint() -> Folder {
    let first = safetensors(&[
        ("a", "F32", 2, bytes(&[1.0_f32, 2.0])),
        ("ids", "I64", 2, bytes(&[7_i64, 8])),
    ]);
    let second = safetensors(&[("b", "F32", 3, bytes(&[3.0_f32, 4.0, 5.0]))]);
    let files: [(&str, &[u8]); 6] = [
        (SHARDS[0], &first),
        (SHARDS[1], &second),
        (INDEX, &index(SHARDS)),
        ("config.json", b"{}"),
        ("pooling/config.json", b"[]"),
        (".git/HEAD", b"main"),
    ];
    let folder = Folder::with(&[]);
    files.iter().for_each(|(name, bytes)| folder.write(&format!("model/{name}"), bytes));
    folder
}

/// The tensors `a` and `b`, as a loader finds them through the index.
fn weights(folder: &Folder, name: &str) -> Vec<f32> {
    let index: Value = serde_json::from_slice(&folder.read(&format!("{name}/{INDEX}"))).unwrap();
    let read = |key| {
        tensor::<f32>(
            &folder.read(&format!("{name}/{}", index["weight_map"][key].as_str().unwrap())),
            key,
        )
    };
    ["a", "b"].into_iter().flat_map(read).collect()
}

#[test]
fn a_new_folder_gets_the_same_shards_and_the_files_beside_them() {
    let folder = checkpoint();
    for (input, output) in
        [("model", "out"), (&*format!("model/{INDEX}"), "slash/"), ("model/", "out")]
    {
        folder.run(&format!("map 'x *= 2.0;' {input} -o {output}"));
        assert_eq!(weights(&folder, output), [2.0, 4.0, 6.0, 8.0, 10.0]);
        assert_eq!(
            folder.names_in(output),
            ["config.json", SHARDS[0], SHARDS[1], INDEX, "pooling"]
        );
    }
    assert_eq!(folder.names(), ["model", "out", "slash"]);
    assert_eq!(
        (folder.read("out/pooling/config.json"), folder.read(&format!("out/{INDEX}"))),
        (b"[]".to_vec(), index(SHARDS))
    );
    assert_eq!(folder.json("stats model")["arrays"].as_array().unwrap().len(), 3);
    assert_eq!(folder.json("info out")["shards"][1], json!({ "name": SHARDS[1], "arrays": ["b"] }));

    folder.write("out/config.json", b"edited");
    folder.run("map 'x = a + b;' a=model b=out -o out");
    assert_eq!(
        (weights(&folder, "out"), folder.read("out/config.json")),
        (vec![3.0, 6.0, 9.0, 12.0, 15.0], b"edited".to_vec())
    );
}

#[test]
fn in_place_all_shards_and_the_index_change() {
    let folder = checkpoint();
    let before = folder.names_in("model");
    folder.run("map 'x += 1.0;' model -o model");
    assert_eq!(weights(&folder, "model"), [2.0, 3.0, 4.0, 5.0, 6.0]);
    folder.run(&format!("map '' model --dtype f64 -o model/{INDEX}"));
    let index: Value = serde_json::from_slice(&folder.read(&format!("model/{INDEX}"))).unwrap();
    assert_eq!(index["metadata"], json!({ "total_size": 56, "own": 1 }));
    let first = folder.read(&format!("model/{}", SHARDS[0]));
    assert_eq!(
        (tensor::<f64>(&first, "a"), tensor::<i64>(&first, "ids")),
        (vec![2.0, 3.0], vec![7, 8])
    );
    assert!(String::from_utf8_lossy(&first).contains(METADATA));
    assert_eq!(folder.names_in("model"), before);
}

#[test]
fn a_failure_in_a_later_shard_changes_nothing() {
    let folder = checkpoint();
    let before = folder.names_in("model");
    for output in ["model", "new"] {
        let line = format!("map 'x = x_at(i32(x) / 2);' model --halo 1 --edge zero -o {output}");
        folder.refuses(&line, "raise --halo");
    }
    assert_eq!(
        (weights(&folder, "model"), folder.names_in("model")),
        (vec![1.0, 2.0, 3.0, 4.0, 5.0], before)
    );
}

#[cfg(unix)]
#[test]
fn a_checkpoint_that_an_interrupted_writer_left_is_read_and_tidied() {
    let folder = checkpoint();
    let (before, staged) = (folder.names_in("model"), format!(".gigabind-abcdefgh/{}", SHARDS[0]));
    folder.write(&format!("model/{staged}"), &folder.read(&format!("model/{}", SHARDS[0])));
    folder.write(&format!("model/{}", SHARDS[0]), b"the old version");
    folder.write("model/.gigabind-12345678/config.json", b"from an earlier kill");
    folder.write("model/.gigabind-12345678.0", b"");
    folder.write(&format!("model/{INDEX}"), &index([&staged, SHARDS[1]]));
    // A writer that only passes by must leave what the index needs.
    folder.run("map '' model -o model/inner");
    fs::remove_dir_all(folder.path("model/inner")).unwrap();
    folder.run("map 'x += 1.0;' model -o model");
    assert_eq!(
        (weights(&folder, "model"), folder.names_in("model")),
        (vec![2.0, 3.0, 4.0, 5.0, 6.0], before)
    );
}

#[test]
fn shards_are_merged_split_and_extracted() {
    let folder = checkpoint();
    folder.run("map '' model -o one.safetensors");
    assert_eq!(folder.run("map '' model -o -"), folder.read("one.safetensors"));
    assert_eq!(tensor::<f32>(&folder.read("one.safetensors"), "b"), [3.0, 4.0, 5.0]);
    folder.run("map '' model --tensor b -o b.bin");
    assert_eq!(folder.read("b.bin"), bytes(&[3.0_f32, 4.0, 5.0]));

    let file = ArrayFile::open(folder.path("one.safetensors")).unwrap();
    let mut writer =
        ArrayWriter::create(folder.path("split"), file.header().clone().with_shard_bytes(16))
            .unwrap();
    file.arrays().iter().for_each(|array| writer.copy(array).unwrap());
    writer.finish().unwrap();
    assert_eq!(
        (weights(&folder, "split"), folder.names_in("split").len()),
        (vec![1.0, 2.0, 3.0, 4.0, 5.0], 4)
    );

    folder.write("lone/model.safetensors", &folder.read("one.safetensors"));
    folder.write("lone/config.json", b"{}");
    for output in ["lone", "copy"] {
        folder.run(&format!("map 'x *= 2.0;' lone -o {output}"));
        assert_eq!(folder.names_in(output), ["config.json", "model.safetensors"]);
    }
    assert_eq!(tensor::<f32>(&folder.read("copy/model.safetensors"), "a"), [4.0, 8.0]);
}

#[test]
fn indexes_that_do_not_fit_their_folder_are_refused() {
    let folder = checkpoint();
    let (path, outside) = (format!("model/{INDEX}"), folder.path("outside.safetensors"));
    fs::copy(folder.path(&format!("model/{}", SHARDS[1])), &outside).unwrap();
    fs::copy(folder.path(&format!("model/{}", SHARDS[0])), folder.path("model/twin")).unwrap();
    let escapes = [
        "../outside.safetensors",
        "pooling/../../outside.safetensors",
        "..\\outside.safetensors",
        outside.to_str().unwrap(),
        "",
    ];
    let others = [
        ("gone.safetensors", "gone.safetensors"),
        ("config.json", "neither"),
        (SHARDS[0], "has no such tensor"),
        ("twin", "is in both"),
    ];
    for (name, cause) in escapes.map(|it| (it, "outside its folder")).into_iter().chain(others) {
        folder.write(&path, &index([SHARDS[0], name]));
        folder.refuses("stats model", cause);
        folder.refuses("map '' model -o model", cause);
    }
    for (text, cause) in
        [(&b"{}"[..], "no `weight_map`"), (b"{\"weight", "EOF"), (b"\xff\xfe{\0", "UTF-8")]
    {
        folder.write(&path, text);
        folder.refuses("info model", cause);
    }
    folder.write(
        &path,
        &[b"\xef\xbb\xbf", &index([SHARDS[0], &format!("./{}", SHARDS[1])])[..], b"\r\n"].concat(),
    );
    folder.run("info model");
    fs::remove_file(folder.path(&path)).unwrap();
    folder.refuses("info model", "it has no model.safetensors.index.json");
}

#[test]
fn files_that_are_no_part_of_the_result_are_never_replaced() {
    let folder = checkpoint();
    folder.write(&format!("other/{}", SHARDS[0]), b"someone else's");
    folder.refuses("map '' model -o other", "is in the way");
    folder.refuses("map '' model -o model/new.safetensors.index.json", "is in the way");
    folder.refuses(&format!("map '' model -o model/{}", SHARDS[0]), "one shard of an input");
    folder.refuses("map '' model -o model/config.json", "cannot write .json");
    folder.write("file", b"");
    folder.refuses("map '' model -o file", "not a folder");
}

#[test]
fn no_old_weights_stay_where_a_loader_would_take_them() {
    let folder = checkpoint();
    folder.write("lone/model.safetensors", b"older");
    folder.refuses("map '' model -o lone", "would be loaded instead");

    let file = ArrayFile::open(folder.path("model")).unwrap();
    let mut writer =
        ArrayWriter::create(folder.path("model/three"), file.header().clone().with_shard_bytes(1))
            .unwrap();
    file.arrays().iter().for_each(|array| writer.copy(array).unwrap());
    writer.finish().unwrap();
    folder.run("map '' model -o model/three");
    folder.write("model/model.safetensors", b"older");
    folder.run("map '' model -o out");
    for output in ["model/three", "out"] {
        assert_eq!(
            folder.names_in(output),
            ["config.json", SHARDS[0], SHARDS[1], INDEX, "pooling"]
        );
    }

    let noted = String::from_utf8(index(SHARDS)).unwrap().replace("own", "note");
    folder.write(&format!("out/{INDEX}"), noted.as_bytes());
    folder.refuses("map 'x = a + b;' a=model b=out -o out", "would lose its metadata");
}

#[test]
fn a_shard_that_changes_during_a_run_stops_the_replacement() {
    let folder = checkpoint();
    let file = ArrayFile::open(folder.path("model")).unwrap();
    let mut writer = ArrayWriter::create(folder.path("model"), file.header().clone()).unwrap();
    file.arrays().iter().for_each(|array| writer.copy(array).unwrap());
    folder.run("map 'x += 1.0;' model -o model");
    let error = writer.finish().unwrap_err();
    assert!(
        matches!(error, gigabind::Error::File { problem: FileProblem::Changed, .. }),
        "{error}"
    );
    assert_eq!(
        (weights(&folder, "model"), folder.names_in("model").len()),
        (vec![2.0, 3.0, 4.0, 5.0, 6.0], 6)
    );
}

#[cfg(unix)]
#[test]
fn links_are_read_and_never_written_through() {
    use std::os::unix::fs::symlink;
    let folder = checkpoint();
    fs::create_dir(folder.path("snapshot")).unwrap();
    for name in [SHARDS[0], SHARDS[1], INDEX, "config.json"] {
        symlink(format!("../model/{name}"), folder.path(&format!("snapshot/{name}"))).unwrap();
    }
    folder.run("map 'x = -x;' snapshot -o snapshot");
    folder.run("map '' snapshot -o copy");
    assert_eq!(weights(&folder, "model"), [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!(weights(&folder, "copy"), [-1.0, -2.0, -3.0, -4.0, -5.0]);
    assert!(!folder.path("copy/config.json").is_symlink());

    symlink("../model", folder.path("copy/away")).unwrap();
    folder.write(&format!("copy/{INDEX}"), &index([SHARDS[0], &format!("away/{}", SHARDS[1])]));
    folder.refuses("map '' copy -o copy", "leads outside");
}

#[test]
fn a_tensor_that_the_index_leaves_out_is_kept_in_a_shard_of_its_own() {
    let folder = checkpoint();
    let listed = json!({ "weight_map": { "a": SHARDS[0], "b": SHARDS[1] } });
    folder.write(&format!("model/{INDEX}"), listed.to_string().as_bytes());
    let file = ArrayFile::open(folder.path("model")).unwrap();
    let header = file.header().clone().with_shard_bytes(16);
    let mut writer = ArrayWriter::create(folder.path("split"), header).unwrap();
    file.arrays().iter().for_each(|array| writer.copy(array).unwrap());
    writer.finish().unwrap();
    let split = ArrayFile::open(folder.path("split")).unwrap();
    assert_eq!(split.array("ids").unwrap().to_vec::<i64>().unwrap(), [7, 8]);
}
