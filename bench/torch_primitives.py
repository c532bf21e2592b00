"""The PyTorch rows beside the `primitives` section, which runs this. Usage: torch_primitives.py ROW...

A row's name says what to time, such as "softmax, 1024 × 128". Each line of the output is a name, a tab and its
median in milliseconds. A time runs from the call until the device is idle.
"""

import re
import statistics
import sys
import time
from collections.abc import Callable

import torch

RUNS = 51

Work = Callable[[], object]


def product(kind: str, sizes: list[int]) -> Work:
    *batch, rows, depth, cols = sizes
    dtype = {"f16": torch.half, "bf16": torch.bfloat16, "f64": torch.double}.get(kind.split()[0], torch.float)
    a = torch.rand(*batch, rows, depth, device="cuda", dtype=dtype)
    b = torch.rand(*batch, depth, cols, device="cuda", dtype=dtype)
    if "transposed" in kind:
        b = b.mT.contiguous().mT
    out = torch.empty(*batch, rows, cols, device="cuda", dtype=dtype)
    return lambda: torch.matmul(a, b, out=out)


def work_of(name: str) -> Work:
    kind, extent = name.split(", ")
    sizes = [2 ** int(it[2:]) if it.startswith("2^") else int(it) for it in re.split(" × ", extent)]
    if "product" in kind:
        return product(kind, sizes)
    x = torch.rand(*sizes, device="cuda")
    out = torch.empty_like(x)
    works: dict[str, Work] = {
        "argmax": lambda: x.argmax().item(),
        "top 100": lambda: x.topk(100).indices.cpu(),
        "random": out.uniform_,
        "cast to f16": x.half,
        "softmax": lambda: x.softmax(1),
        "transpose": lambda: out.view(sizes[::-1]).copy_(x.t()),
        "row sums": lambda: x.sum(1),
        "column sums": lambda: x.sum(0),
    }
    return works[kind]


def median_time(work: Work) -> float:
    times = []
    for _ in range(RUNS + 1):
        torch.cuda.synchronize()
        started = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:]) * 1e3


torch.backends.cuda.matmul.allow_tf32 = False
if __name__ == "__main__":
    for row in sys.argv[1:]:
        print(f"{row}\t{median_time(work_of(row))}")
