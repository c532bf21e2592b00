"""Files that NumPy and safetensors write go through the command, and those libraries read them back.

Usage: interop.py GIGABIND [MODEL.safetensors ...]. With no model, it generates small files.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

HALVE = "x = x * 0.5 + 1.0;"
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
                if array.size and array.dtype != bool and not options:
                    check_stats(stats[name], array.astype(np.float64))
    print(f"{source.name}: {len(stats)} tensors of {sum(it['count'] for it in stats.values())} values match NumPy")


def check_stats(stats, array):
    assert (stats["count"], stats["min"], stats["max"]) == (array.size, array.min(), array.max()), stats
    assert np.isclose(stats["mean"], array.mean(), rtol=1e-9, atol=1e-12), stats
    assert stats["histogram"]["counts"] == np.histogram(array, stats["histogram"]["edges"])[0].tolist(), stats


def generated_model(folder):
    kinds = {"f16": "f2", "bf16": ml_dtypes.bfloat16, "f32": "f4", "f64": "f8", "ids": "i8", "mask": "bool"}
    tensors = {name: sample(dtype, (3, 11)) for name, dtype in kinds.items()}
    tensors |= {"scalar": sample("f4", ()), "empty": sample("f4", (0, 4)), "größe": sample("f2", (1,))}
    save_file(tensors, folder / "small.safetensors", metadata={"format": "np", "note": "é\n"})
    return folder / "small.safetensors"


with tempfile.TemporaryDirectory() as name:
    if len(sys.argv) == 2:
        check_npy(Path(name))
    for model in map(Path, sys.argv[2:]) if len(sys.argv) > 2 else [generated_model(Path(name))]:
        check_model(model, Path(name))
