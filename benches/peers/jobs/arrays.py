"""PyTorch's side of arrays.rs, elementwise.rs and reduce.rs."""

from collections.abc import Callable

import torch
from torch import Tensor

Job = tuple[str, float, Callable[[], object]]


def job(detail: str, work: Callable[..., Tensor], inputs: list[Tensor]) -> Job:
    want = work(*(tensor.double() for tensor in inputs)).double()
    error = (work(*inputs) - want).norm() / want.norm().clamp(min=1e-300)
    return detail, float(error), lambda: work(*inputs)


def random(device: torch.device, count: int, *shape: int) -> list[Tensor]:
    """Uniform in 1..2."""
    return [torch.rand(shape, device=device) + 1 for _ in range(count)]


def add(device: torch.device, length: int) -> Job:
    return job("add", torch.add, random(device, 2, length))


def mul(device: torch.device, length: int) -> Job:
    return job("mul", torch.mul, random(device, 2, length))


def sub(device: torch.device, length: int) -> Job:
    return job("sub", torch.sub, random(device, 2, length))


def div(device: torch.device, length: int) -> Job:
    return job("div", torch.div, random(device, 2, length))


def scale(device: torch.device, length: int) -> Job:
    return job("mul", lambda x: x * 0.5, random(device, 1, length))


def axpy(device: torch.device, length: int) -> Job:
    return job("add_", lambda x, y: y.add_(x, alpha=0.5), random(device, 2, length))


def map_of_five(device: torch.device, length: int) -> Job:
    return job(
        "five kernels",
        lambda x: (x * 0.5 + 0.25).abs().sqrt() - 0.25,
        random(device, 1, length),
    )


def cumsum(device: torch.device, length: int) -> Job:
    return job("cumsum", lambda x: x.cumsum(0), random(device, 1, length))


def transpose(device: torch.device, rows: int, cols: int) -> Job:
    inputs = random(device, 1, rows, cols)
    return job("t().contiguous()", lambda x: x.t().contiguous(), inputs)


def reduce_dot(device: torch.device, length: int) -> Job:
    return job("dot", torch.dot, random(device, 2, length))


def reduction(name: str, work: Callable[..., Tensor]) -> Callable[..., Job]:
    """Its sizes are a length, or rows, columns and the dimension that goes."""

    def start(device: torch.device, *sizes: int) -> Job:
        shape, dim = (sizes[:2], sizes[2]) if len(sizes) == 3 else (sizes, 0)
        return job(name, lambda x: work(x, dim=dim), random(device, 1, *shape))

    return start


reduce_sum = reduction("sum", torch.sum)
reduce_min = reduction("amin", torch.amin)
reduce_max = reduction("amax", torch.amax)
reduce_argmax = reduction("argmax", torch.argmax)
reduce_norm = reduction("vector_norm", torch.linalg.vector_norm)
reduce_mean = reduction("mean", torch.mean)
reduce_variance = reduction("var", torch.var)
