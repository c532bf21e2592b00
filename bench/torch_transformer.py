"""Times the block of `cargo run --release --example transformer -- large` in PyTorch, in `f32`.

It does so with the example's own steps, and with PyTorch's fused attention.
"""

from collections.abc import Callable

import torch
from torch.nn import functional

from torch_primitives import median_time

SEQUENCES, TOKENS, HEADS, HEAD = 8, 512, 12, 64
WIDTH = HEADS * HEAD

Attention = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]

torch.set_default_device("cuda")
torch.set_grad_enabled(False)
first_norm, second_norm = torch.nn.LayerNorm(WIDTH), torch.nn.LayerNorm(WIDTH)
qkv, project = torch.nn.Linear(WIDTH, 3 * WIDTH), torch.nn.Linear(WIDTH, WIDTH)
expand, contract = torch.nn.Linear(WIDTH, 4 * WIDTH), torch.nn.Linear(4 * WIDTH, WIDTH)
later = torch.ones(TOKENS, TOKENS, dtype=torch.bool).triu(1)
tokens = torch.rand(SEQUENCES, TOKENS, WIDTH) * 2 - 1


def in_steps(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    return (queries * HEAD**-0.5 @ keys.mT).masked_fill_(later, -1e30).softmax(-1) @ values


def fused(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    return functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)


def block(attend: Attention) -> torch.Tensor:
    parts = qkv(first_norm(tokens)).view(SEQUENCES, TOKENS, 3, HEADS, HEAD).permute(2, 0, 3, 1, 4)
    x = tokens + project(attend(*parts).transpose(1, 2).flatten(2))
    return x + contract(functional.gelu(expand(second_norm(x)), approximate="tanh"))


print(f"With the same steps: {median_time(lambda: block(in_steps)):.3f} ms")
print(f"With fused attention: {median_time(lambda: block(fused)):.3f} ms")
