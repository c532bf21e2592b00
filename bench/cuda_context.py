"""Holds an idle CUDA context until its input ends, and prints a line once it has tried to open one.

NVIDIA's driver then keeps the GPU at full speed, as it does while PyTorch is timed.
"""

import sys

try:
    import torch

    torch.zeros(1, device="cuda")
except Exception as error:
    print(f"no CUDA context is open, so the GPU may slow down: {error!r}", flush=True)
else:
    print("an idle CUDA context is open", flush=True)
    sys.stdin.read()
