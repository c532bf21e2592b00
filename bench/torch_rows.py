"""The PyTorch rows of `cargo xtask bench`. Usage: torch_rows.py [MIB]"""

import statistics
import sys
import time

RUNS = 15


def median(work, runs=RUNS):
    times = []
    for _ in range(runs + 1):
        started = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])


def row(name, values, work, repeats=1, runs=RUNS):
    """Times `work`, which adds one to `values`, and checks every element."""
    expected = values + (runs + 1) * repeats
    seconds = median(lambda: [work(values) for _ in range(repeats)], runs) / repeats
    if not torch.equal(values, expected):
        sys.exit(f"{name}: wrong result")
    print(f"  {name:<44} {seconds * 1e3:>10.3f} ms {values.nbytes / 1e9 / seconds:>8.1f} GB/s")


def round_trip(values):
    values.copy_(values.cuda().add_(1))


def over_streams(values):
    for number, piece in enumerate(values.split(4 << 20)):
        with torch.cuda.stream(streams[number % len(streams)]):
            piece.copy_(piece.cuda(non_blocking=True).add_(1), non_blocking=True)


print("\npytorch")
try:
    import torch
except ImportError:
    print("  not measured: PyTorch is not installed")
    sys.exit()
if not torch.cuda.is_available():
    print("  not measured: there is no CUDA device")
    sys.exit()

streams = [torch.cuda.Stream() for _ in range(4)]
length = int(sys.argv[1] if len(sys.argv) > 1 else 1024) << 18
data = (torch.arange(length, dtype=torch.int32) % 1_000_003).float()
row("PyTorch, ordinary memory", data.clone(), round_trip)
row("the bus: PyTorch, pinned, four streams", data.pin_memory(), over_streams)
row("PyTorch, resident", data.cuda(), lambda values: values.add_(1), repeats=100)
row("PyTorch, 4 KiB round trip", data[:1024].clone(), round_trip, runs=2001)


def dot_then_axpy():
    for _ in range(100):
        y.addcmul_(x, torch.dot(x, z))


x = (1 + torch.arange(1 << 20) % 2 * 2).float().cuda()
y, z = torch.zeros_like(x), torch.full_like(x, 0.5 / len(x))
seconds = median(dot_then_axpy)
if not torch.equal(y, x * 100 * (RUNS + 1)):
    sys.exit("dot, then axpy: wrong result")
print(f"  {'PyTorch, 100 × (dot, then axpy), 2²⁰':<44} {seconds * 1e3:>10.3f} ms")
