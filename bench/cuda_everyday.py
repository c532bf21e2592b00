"""The CUDA twins of the `everyday` section, which runs this. Usage: cuda_everyday.py LENGTH

Each line is a row's name, and the milliseconds of its plain kernel and of its library call.
A plain kernel has one thread for each item, and is compiled with default flags.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cupy
import torch

RUNS = 31

Work = Callable[[], object]

KERNEL = """
extern "C" __global__ void kernel(const float* __restrict__ x, const float* __restrict__ w,
        float* __restrict__ y, int n, const int* __restrict__ p, const int* __restrict__ q) {{
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    if (i >= {items}u) return;
    {body}
}}"""

LAYER_NORM = """
x += i * n; y += i * n;
float sum = 0, squares = 0;
for (int c = 0; c < n; c++) sum += x[c];
float mean = sum / n;
for (int c = 0; c < n; c++) { float d = x[c] - mean; squares += d * d; }
float scale = rsqrtf(squares / n + 1e-5f);
for (int c = 0; c < n; c++) y[c] = (x[c] - mean) * scale;"""

NEAREST = """
float least = 1e30f; int nearest = 0;
for (int centre = 0; centre < 8; centre++) {
    float distance = 0;
    for (int c = 0; c < n; c++) { float d = x[i * n + c] - w[centre * n + c]; distance += d * d; }
    if (distance < least) { least = distance; nearest = centre; }
}
((int*)y)[i] = nearest;"""

LIFE = """
int a = i % n, b = i / n;
auto u = [&](int c, int r) {
    int column = a + c < 0 ? n - 1 : a + c == n ? 0 : a + c;
    int row = b + r < 0 ? H - 1 : b + r == H ? 0 : b + r;
    return ((const unsigned char*)x)[row * n + column];
};
int around = u(-1, -1) + u(0, -1) + u(1, -1) + u(-1, 0) + u(1, 0) + u(-1, 1) + u(0, 1) + u(1, 1);
((unsigned char*)y)[i] = (around | u(0, 0)) == 3;"""

PLANE = """
int a = i % n, b = i / n;
auto u = [&](int c, int r) { return x[min(max(b + r, 0), H - 1) * n + min(max(a + c, 0), n - 1)]; };
"""

VOLUME = """
int a = i % n, b = i / n % n, d = i / n / n;
auto u = [&](int c, int r, int s) {
    int row = min(max(d + s, 0), H - 1) * n + min(max(b + r, 0), n - 1);
    return x[row * n + min(max(a + c, 0), n - 1)];
};
"""

N_BODY = """
const float4* bodies = (const float4*)x;
float4 own = bodies[i], a = {0, 0, 0, 0};
for (int j = 0; j < n; j++) {
    float4 b = bodies[j];
    float dx = b.x - own.x, dy = b.y - own.y, dz = b.z - own.z;
    float r = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f), pull = b.w * r * r * r;
    a.x += dx * pull; a.y += dy * pull; a.z += dz * pull;
}
((float4*)y)[i] = a;"""

MANDELBROT = """
float a = i % n / (float)n * 3 - 2, b = i / n / (float)n * 3 - 1.5f, re = 0, im = 0;
int count = 0;
while (count < 1000 && re * re + im * im < 4) {
    float next = re * re - im * im + a;
    im = 2 * re * im + b; re = next; count++;
}
((int*)y)[i] = count;"""

SEARCH = """
unsigned low = 0, high = n;
float key = x[i];
while (low < high) {
    unsigned middle = (low + high) / 2;
    if (w[middle] < key) low = middle + 1; else high = middle;
}
((unsigned*)y)[i] = low;"""

SWING = """
float s[7];
for (int c = 0; c < 7; c++) s[c] = y[i * 7 + c];
for (int c = 0; c < 3; c++) { s[c + 3] -= s[c] * 0.25f; s[c] += s[c + 3] * 0.25f; }
s[6] += 1;
for (int c = 0; c < 7; c++) y[i * 7 + c] = s[c];"""

LENGTH = int(sys.argv[1])
BITS = LENGTH.bit_length() - 1
X, W, Y = (torch.rand(LENGTH, device="cuda") for _ in range(3))
torch.backends.cuda.matmul.allow_tf32 = False


def milliseconds(work: Work | None) -> str:
    """Times `work` as the Rust rows are timed: from the call until the device is idle."""
    if work is None:
        return ""
    times = []
    for _ in range(RUNS + 1):
        torch.cuda.synchronize()
        started = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return f"{statistics.median(times[1:]) * 1e3}"


def row(name: str, kernel: Work | None = None, library: Work | None = None) -> None:
    print(name, milliseconds(kernel), milliseconds(library), sep="\t")


def plain(body: str, items: int, n: int = 0, w: Any = W, p: Any = W, q: Any = W) -> Work:
    kernel = cupy.RawKernel(KERNEL.format(items=items, body=body), "kernel")
    x, w, y, p, q = (cupy.asarray(tensor) for tensor in (X, w, Y, p, q))
    return lambda: kernel(((items + 255) // 256,), (256,), (x, w, y, cupy.int32(n), p, q))


def gathers() -> None:
    count = "atomicAdd((unsigned*)y + (int)(x[i] * n), 1u);"
    row("histogram, 256 bins", plain(count, LENGTH, 256), lambda: X.histc(256, 0, 1))
    row("histogram, 2^20 bins", plain(count, LENGTH, 2**20), lambda: X.histc(2**20, 0, 1))
    bins = (X * 1024).int()
    weigh = plain("atomicAdd(y + (int)(x[i] * n), w[i]);", LENGTH, 1024)
    row("weighted histogram, 1,024 bins", weigh, lambda: bins.bincount(W, 1024))
    row("append 1 in 100, to the host", library=lambda: (X < 0.01).nonzero().int().cpu())
    row("dot product", library=lambda: X.dot(W).item())
    row("sum", library=lambda: X.sum().item())
    row("argmax by a custom function", library=lambda: X.argmax().item())


def rows() -> None:
    norm = plain(LAYER_NORM, LENGTH // 1024, 1024)
    row("layer norm, rows of 1,024", norm, lambda: torch.layer_norm(X.view(-1, 1024), (1024,)))
    row("softmax, rows of 512", library=lambda: X.view(-1, 512).softmax(1))
    dot = "float sum = 0; for (int c = 0; c < n; c++) sum += x[i * n + c] * w[c]; y[i] = sum;"
    product = plain(dot, LENGTH // 4096, 4096)
    row("matrix by vector, rows of 4,096", product, lambda: X.view(-1, 4096) @ W[:4096])
    squares = dot.replace("w[c]", "x[i * n + c]").replace("= sum;", "= sqrtf(sum);")
    row("norms of rows of 8", plain(squares, LENGTH // 8, 8), lambda: X.view(-1, 8).norm(dim=1))
    row("norms of rows of 2^20", library=lambda: X.view(-1, 2**20).norm(dim=1))
    row("k-means, 8 centres in 32 dimensions", plain(NEAREST, LENGTH // 32, 32))


def stencils() -> None:
    def on_grid(body: str, width: int, axes: int) -> Work:
        return plain(f"const int H = {LENGTH // width ** (axes - 1)};{body}", LENGTH, width)

    width, side = 1 << BITS // 2, 1 << BITS // 3
    cross = "y[i] = 0.2f * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));"
    row("5-point stencil", on_grid(PLANE + cross, width, 2))
    blur = """float sum = 0;
        for (int r = -4; r <= 4; r++) for (int c = -4; c <= 4; c++) sum += u(c, r);
        y[i] = sum / 81;"""
    row("9 x 9 blur", on_grid(PLANE + blur, width, 2))
    row("game of life, in u8", on_grid(LIFE, width, 2))
    heat = """y[i] = 0.25f * u(0, 0, 0) + 0.125f
        * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));"""
    row("7-point heat, in 3-D", on_grid(VOLUME + heat, side, 3))
    cube = """float sum = 0;
        for (int s = -1; s <= 1; s++) for (int r = -1; r <= 1; r++) for (int c = -1; c <= 1; c++)
            sum += u(c, r, s);
        y[i] = sum;"""
    row("3 x 3 x 3 sum", on_grid(VOLUME + cube, side, 3))
    taps = f"""float sum = 0;
        for (int d = -n; d <= n; d++) if (i + d < {LENGTH}u) sum += x[i + d] * w[d + n];
        y[i] = sum;"""
    row("filter of 33 taps", plain(taps, LENGTH, 16))


def loops() -> None:
    bodies, side = 8 << BITS // 2, 1 << BITS // 2 - 2
    row("n-body", plain(N_BODY, bodies, bodies))
    row("Mandelbrot", plain(MANDELBROT, side * side, side))
    table = W[:4096].sort().values
    search = plain(SEARCH, LENGTH, 4096, table)
    row("binary search in 4,096", search, lambda: torch.searchsorted(table, X, out_int32=True))

    count = LENGTH // 64
    entries = torch.arange(27 * count, device="cuda")
    columns = ((entries // 27 + entries % 27 * 97) % count).int()
    starts = (27 * torch.arange(count + 1, device="cuda")).int()
    matrix = torch.sparse_csr_tensor(starts, columns, X[: 27 * count], (count, count))
    body = """float sum = 0; int end = p[i + 1];
        for (int j = p[i]; j < end; j++) sum += x[j] * w[q[j]];
        y[i] = sum;"""
    product = plain(body, count, 0, W, starts, columns)
    row("CSR product, 27 a row", product, lambda: matrix @ W[:count])

    brighten = plain("unsigned char* v = (unsigned char*)y + i; *v = min(*v + 3, 255);", 4 * LENGTH)
    row("brighten, in u8", brighten, lambda: Y.view(torch.uint8).add_(3))
    Y.uniform_()
    drift = "y += i * 7; for (int c = 0; c < 3; c++) y[c] += y[c + 3] * 0.25f;"
    row("28-byte struct, one member", plain(drift, LENGTH // 8))
    row("28-byte struct, every member", plain(SWING, LENGTH // 8))


for section in gathers, rows, stencils, loops:
    section()
