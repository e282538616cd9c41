"""PyTorch's side of softmax.rs, norms.rs and attention.rs, with the same settings."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Job = tuple[str, float, Callable[[], object]]

EPS = 1e-5


def job(name: str, function: Callable[..., Tensor], *inputs: Tensor) -> Job:
    want = function(*(tensor.double() for tensor in inputs))
    error = (function(*inputs) - want).norm() / want.norm()
    return name, float(error), lambda: function(*inputs)


def random(device: torch.device, *shape: int) -> Tensor:
    return torch.rand(shape, device=device) * 2 - 1


def softmax(device: torch.device, rows: int, cols: int) -> Job:
    return job("softmax", lambda x: x.softmax(1), random(device, rows, cols))


def layer_norm(device: torch.device, rows: int, cols: int) -> Job:
    def run(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
        return functional.layer_norm(x, [cols], scale, shift, EPS)

    inputs = random(device, rows, cols), random(device, cols), random(device, cols)
    return job("layer_norm", run, *inputs)


def normalize(device: torch.device, length: int) -> Job:
    """In two passes. `layer_norm` would give the one row to one group."""

    def run(x: Tensor) -> Tensor:
        variance, mean = torch.var_mean(x, correction=0)
        factor = (variance + EPS).rsqrt()
        return torch.addcmul(-mean * factor, x, factor)

    return job("var_mean, addcmul", run, random(device, length))


def batch_norm(
    device: torch.device, batch: int, channels: int, spatial: int, training: int
) -> Job:
    def run(x: Tensor, *per_channel: Tensor) -> Tensor:
        mean, variance, scale, shift = per_channel
        return functional.batch_norm(
            x, mean, variance, scale, shift, bool(training), 0.1, EPS
        )

    x = random(device, batch, channels, spatial).squeeze(2)
    return job(
        "batch_norm", run, x, *(random(device, channels).abs() for _ in range(4))
    )


def attention(
    device: torch.device, batch: int, heads: int, length: int, size: int, causal: int
) -> Job:
    def run(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(
            query, key, value, is_causal=bool(causal)
        )

    inputs = [random(device, batch, heads, length, size) for _ in range(3)]
    # One head is checked: in f64 all the scores are stored.
    name, error, _ = job("default backend", run, *(x[:1, :1] for x in inputs))
    return name, error, lambda: run(*inputs)
