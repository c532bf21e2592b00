"""The PyTorch and CuPy rows beside the `primitives` section. Usage: cuda_primitives.py [MIB]"""

import math
import statistics
import sys
import time

RUNS = 101


def row(name, work, wait):
    """Times `work` as the Rust rows are timed: from the call until the device is idle."""
    times = []
    for _ in range(RUNS + 1):
        wait()
        started = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - started)
    print(f"  {name:<48} {statistics.median(times[1:]) * 1e3:>10.3f} ms")


def pytorch(length, side):
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    x = torch.rand(length, device="cuda")
    rows, a, b = x.view(-1, 4096), *x[: 2 * side * side].view(2, side, side)
    ones, a16, b16 = torch.ones(1, 1, 3, 3, device="cuda"), a.half(), b.half()
    return torch.cuda.synchronize, {
        "sum": lambda: x.sum().item(),
        "argmax": lambda: x.argmax().item(),
        "inclusive scan": lambda: x.cumsum(0),
        "select half": lambda: x[x > 0.5],
        "histogram, 256 bins": lambda: torch.histc(x, 256, 0, 1).cpu(),
        "sort, with indices": x.sort,
        "top 100": lambda: x.topk(100).indices.cpu(),
        "transpose, rows of 4096": lambda: rows.t().contiguous(),
        "matvec, rows of 4096": lambda: rows @ rows[0],
        "softmax, rows of 4096": lambda: rows.softmax(1),
        "convolve, 3 × 3": lambda: torch.conv2d(rows[None, None], ones, padding=1),
        "random": lambda: torch.rand_like(x),
        "cast to f16": x.half,
        f"f32 matmul, {side}³": lambda: a @ b,
        f"f16 matmul, {side}³": lambda: a16 @ b16,
    }


def cupy(length, _side):
    import cupy

    x = cupy.random.random(length, dtype=cupy.float32)
    return cupy.cuda.Device().synchronize, {
        "sum": lambda: float(x.sum()),
        "inclusive scan": x.cumsum,
        "select half": lambda: x[x > 0.5],
        "histogram, 256 bins": lambda: cupy.histogram(x, 256, (0, 1))[0].get(),
        "sort": lambda: cupy.sort(x),
    }


elements = int(sys.argv[1] if len(sys.argv) > 1 else 1024) << 18
for library in pytorch, cupy:
    print(f"\nprimitives in {library.__name__}")
    try:
        until_idle, works = library(elements, math.isqrt(elements) // 4)
    except Exception as error:
        print(f"  not measured: {error}")
        continue
    for title, call in works.items():
        row(title, call, until_idle)
