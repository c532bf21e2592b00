"""Files that NumPy and safetensors write go through the command, and those libraries read them back.

Usage: interop.py GIGABIND [MODEL.safetensors ...]. With no model, it generates small files.
A model also goes through the command as a sharded checkpoint.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import deserialize, safe_open
from safetensors.numpy import load_file, save_file

HALVE = "x = x * 0.5 + 1.0;"
INDEX = "model.safetensors.index.json"
INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]


def gigabind(*arguments):
    return subprocess.run([sys.argv[1], *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def is_float(array):
    return array.dtype.kind == "f" or array.dtype == ml_dtypes.bfloat16


def halved(array, dtype=None):
    """As the command works: narrow floats in `f32`, and rounded once at the end."""
    wide = array.astype(np.float64 if array.dtype.itemsize == 8 else np.float32)
    return np.asarray(wide * wide.dtype.type(0.5) + wide.dtype.type(1)).astype(dtype or array.dtype)


def assert_same(got, expected, what):
    is_same = (got.dtype, got.shape, got.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())
    assert is_same, f"{what}: {got!r} is not {expected!r}"


def sample(dtype, shape):
    values = np.random.default_rng(1).normal(0, 40, shape)
    return np.asarray(values if np.dtype(dtype).kind in "fV" else np.asarray(values).astype("i8")).astype(dtype)


def check_npy(folder):
    source, out = folder / "in.npy", folder / "out.npy"
    arrays = [sample(order + kind, (5, 7)) for kind in ["f2", "f4", "f8", *INTEGERS] for order in "<>"]
    arrays += [sample("f4", shape) for shape in [(), (0,), (3, 0, 2), (1,)]]
    arrays += [np.asfortranarray(sample(kind, (3, 4, 5))) for kind in ["<f4", ">f8"]]
    for number, array in enumerate(arrays):
        with source.open("wb") as file:
            np.lib.format.write_array(file, array, version=(1 + number % 3, 0))
        gigabind("map", HALVE if is_float(array) else "x = x * 3 + 1;", source, "-o", out)
        expected = halved(array) if is_float(array) else (array * 3 + 1).astype(array.dtype)
        assert_same(np.load(out), expected, array.dtype.str)
        if is_float(array):
            gigabind("map", HALVE, source, "--dtype", "f32", "-o", out)
            order = ">" if array.dtype.byteorder == ">" else "<"
            assert_same(np.load(out), halved(array, order + "f4"), f"{array.dtype.str} as f32")
    print(f"{len(arrays)} .npy files match NumPy")


def check_model(source, folder):
    out = folder / "out.safetensors"
    stats = {it["name"]: it for it in json.loads(gigabind("stats", source, "--json"))["arrays"]}
    for options, dtype in [([], None), (["--dtype", "f16"], np.float16)]:
        gigabind("map", HALVE, source, *options, "-o", out)
        with safe_open(source, "np") as before, safe_open(out, "np") as after:
            assert (before.keys(), before.metadata()) == (after.keys(), after.metadata())
            for name in before.keys():
                array = before.get_tensor(name)
                assert_same(after.get_tensor(name), halved(array, dtype) if is_float(array) else array, name)
                if array.size and not options:
                    check_stats(stats[name], array.astype(np.float64))
    print(f"{source.name}: {len(stats)} tensors of {sum(it['count'] for it in stats.values())} values match NumPy")


def check_stats(stats, array):
    assert (stats["count"], stats["min"], stats["max"]) == (array.size, array.min(), array.max()), stats
    assert np.isclose(stats["mean"], array.mean(), rtol=1e-9, atol=1e-12), stats
    assert stats["histogram"]["counts"] == np.histogram(array, stats["histogram"]["edges"])[0].tolist(), stats


def diff(*arguments):
    run = subprocess.run([sys.argv[1], "diff", *map(str, arguments), "--json"], stdout=subprocess.PIPE)
    return run.returncode, {it["name"]: it for it in json.loads(run.stdout)["arrays"]}


def check_difference(found, a, b, **tolerances):
    a, b = (it.astype(np.float64) for it in (a, b))
    gaps = np.abs(a - b)
    assert found["differ"] == np.count_nonzero(~np.isclose(a, b, **tolerances)), found
    greatest = [gaps.max(initial=0), (gaps[b != 0] / np.abs(b[b != 0])).max(initial=0)]
    assert np.allclose([found["max_abs"], found["max_rel"]], greatest, rtol=1e-12, atol=0), found


def load_shards(folder):
    index = json.loads((folder / INDEX).read_text())
    shards = {name: load_file(folder / name) for name in set(index["weight_map"].values())}
    tensors = {name: shards[shard][name] for name, shard in index["weight_map"].items()}
    assert index["metadata"]["total_size"] == sum(it.nbytes for it in tensors.values())
    return tensors


def check_shards(source, folder):
    tensors, work = load_file(source), Path(tempfile.mkdtemp(dir=folder))
    model, out = work / "model", work / "out"
    model.mkdir()
    homes = {name: f"model-{number % 3 + 1:05}-of-00003.safetensors" for number, name in enumerate(tensors)}
    for shard in set(homes.values()):
        save_file({name: it for name, it in tensors.items() if homes[name] == shard}, model / shard, {"format": "np"})
    total = sum(it.nbytes for it in tensors.values())
    (model / INDEX).write_text(json.dumps({"metadata": {"total_size": total}, "weight_map": homes}, indent=2))
    (model / "config.json").write_text("{}")

    for stats in json.loads(gigabind("stats", model, "--json"))["arrays"]:
        if tensors[stats["name"]].size:
            check_stats(stats, tensors[stats["name"]].astype(np.float64))
    gigabind("map", "", model / INDEX, "--dtype", "f16", "-o", out)
    assert sorted(it.name for it in out.iterdir()) == sorted(it.name for it in model.iterdir())
    narrow, (status, differences) = load_shards(out), diff(out, model, "--rtol", "3e-4")
    assert (status, diff(model, source)[0], narrow.keys()) == (1, 0, tensors.keys())
    gigabind("map", HALVE, model, "-o", model)
    for name, mapped in load_shards(model).items():
        array = tensors[name]
        assert_same(narrow[name], array.astype(np.float16) if is_float(array) else array, name)
        assert_same(mapped, halved(array) if is_float(array) else array, name)
        check_difference(differences[name], narrow[name], array, rtol=3e-4)
    print(f"{source.name}: map, stats and diff of 3 shards match NumPy")


def check_kinds(folder):
    """Each kind of array, with a shader and what NumPy makes of it."""
    members = [("id", "u1"), ("mass", ">f8"), ("v", "f4", (3,)), ("in", [("ok", "?"), ("größe", "i2")])]
    packed, aligned = (np.zeros((4, 3), np.dtype(members, align=it)) for it in (False, True))
    for array in (packed, aligned):
        array["id"], array["mass"], array["v"] = sample("u1", (4, 3)), sample("f8", (4, 3)), sample("f4", (4, 3, 3))

    def moved(array):
        array["mass"] += array["id"]
        array["v"] = array["v"][..., ::-1].copy()
        array["in"]["ok"] = True
        return array

    numbers = sample("f8", (6, 5)) + 1j * sample("f8", (5, 6)).T
    cases = [(sample("i1", (5, 7)) > 0, "x = !x;", np.logical_not)]
    cases += [(numbers.astype(kind), "x.y = -x.y;", np.conj) for kind in ["<c8", ">c8", "<c16"]]
    cases += [(sample("i8", (9,)).astype(kind), "x += 3;", lambda it: it + 3) for kind in ["M8[D]", ">M8[ns]", "m8[15m]"]]
    cases += [(it, "x.mass += f64(x.id); x.v = x.v.zyx; x.in.ok = true;", moved) for it in (packed, aligned, packed.T)]
    source, out = folder / "in.npy", folder / "out.npy"
    for array, shader, reference in cases:
        np.save(source, array)
        gigabind("map", shader, source, "-o", out)
        got, expected = np.load(out), reference(array.copy()).astype(array.dtype)
        assert got.dtype == expected.dtype and np.array_equal(got, expected), f"{got!r} is not {expected!r}"
        assert diff(source, source)[0] == 0 and diff(source, out)[0] == 1
    check_stats(json.loads(gigabind("stats", source, "--json"))["arrays"][2], packed["v"].astype(np.float64))

    turned, plain = sample("f4", (3, 4, 5)).T, sample("f4", (5, 4, 3))
    np.save(source, turned)
    np.save(out, plain)
    gigabind("map", "x = a - b;", f"a={source}", f"b={out}", "-o", out)
    assert_same(np.load(out), turned - plain, "Fortran order beside C order")
    gigabind("map", "", source, "-o", folder / "out.safetensors")
    assert_same(load_file(folder / "out.safetensors")["data"], turned, "Fortran order in safetensors")

    arrays = {f"kind {number}": it[0] for number, it in enumerate(cases)} | {"turned": turned, "layer/w": plain}
    for save in (np.savez, np.savez_compressed):
        save(folder / "in.npz", **arrays, labels=np.array(["cat", "dog"]))
        gigabind("map", HALVE, folder / "in.npz", "--tensor", "[kt]*", "--tensor", "layer/*", "-o", folder / "out.npz")
        (folder / "piped.npz").write_bytes(gigabind("map", "", folder / "out.npz", "--tensor", "turned", "-o", "-"))
        for name in ("out.npz", "piped.npz"):
            with np.load(folder / name) as archive:
                assert list(archive) == [*arrays, "labels"] and archive["labels"].tolist() == ["cat", "dog"]
                for key, array in arrays.items():
                    expected = halved(array) if is_float(array) else array
                    assert archive[key].dtype == expected.dtype and np.array_equal(archive[key], expected), key
        gigabind("map", "", folder / "in.npz", "--tensor", "kind 1", "-o", out)
        assert_same(np.load(out), arrays["kind 1"], "one array of an archive")
    print(f"{len(cases)} other kinds of array, and archives of them, match NumPy")


def check_float8(folder):
    source, out = folder / "in.safetensors", folder / "out.safetensors"
    for dtype in (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2):
        every = np.arange(256, dtype=np.uint8).view(dtype)
        halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        for array, shader, expected in [(every, HALVE, halved(every)), (halves, "", halves.astype(dtype))]:
            save_file({"w": array}, source)
            gigabind("map", shader, source, "--dtype", dtype.__name__, "-o", out)
            [(_, tensor)] = deserialize(out.read_bytes())
            got = np.frombuffer(tensor["data"], dtype).astype(np.float32)
            assert np.array_equal(got, expected.astype(np.float32), equal_nan=True), dtype
        finite = every[np.isfinite(every)]
        save_file({"w": finite}, source)
        check_stats(json.loads(gigabind("stats", source, "--json"))["arrays"][0], finite.astype(np.float64))
    print("8-bit floats match ml_dtypes")


def generated_model(folder):
    kinds = {"f16": "f2", "bf16": ml_dtypes.bfloat16, "f32": "f4", "f64": "f8", "ids": "i8", "mask": "bool"}
    tensors = {name: sample(dtype, (3, 11)) for name, dtype in kinds.items()}
    tensors |= {"scalar": sample("f4", ()), "empty": sample("f4", (0, 4)), "größe": sample("f2", (1,))}
    save_file(tensors, folder / "small.safetensors", metadata={"format": "np", "note": "é\n"})
    return folder / "small.safetensors"


with tempfile.TemporaryDirectory() as name:
    if len(sys.argv) == 2:
        check_npy(Path(name))
        check_kinds(Path(name))
        with np.errstate(invalid="ignore"):
            check_float8(Path(name))
    for model in map(Path, sys.argv[2:]) if len(sys.argv) > 2 else [generated_model(Path(name))]:
        check_model(model, Path(name))
        check_shards(model, Path(name))
