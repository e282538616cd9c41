"""PyTorch's side of halves.rs, with the same settings."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Job = tuple[str, float, Callable[[], object]]


def random(device: torch.device, *shape: int) -> Tensor:
    return (torch.rand(shape, device=device) * 2 - 1).half()


def distance(got: Tensor, want: Tensor) -> float:
    return float((got.detach() - want.detach()).norm() / want.detach().norm())


def linear(device: torch.device, rows: int, size: int) -> Job:
    inputs = [random(device, *shape) for shape in [(rows, size), (size, size), (size,)]]
    want = functional.linear(*(tensor.double() for tensor in inputs))
    error = distance(functional.linear(*inputs), want)
    return "linear", error, lambda: functional.linear(*inputs)


def attention(backend: SDPBackend, device: torch.device, *sizes: int) -> Job:
    *shape, causal, is_backward = sizes

    def prepare(backend: SDPBackend, tensors: list[Tensor]) -> Callable[[], Tensor]:
        *qkv, out_grad = tensors
        qkv = [x.detach().requires_grad_(bool(is_backward)) for x in qkv]

        def forward() -> Tensor:
            with sdpa_kernel(backend):
                return functional.scaled_dot_product_attention(
                    *qkv, is_causal=bool(causal)
                )

        out = forward()
        if not is_backward:
            return forward
        return lambda: torch.autograd.grad(out, qkv, out_grad, retain_graph=True)[0]

    tensors = [random(device, *shape) for _ in range(4)]
    launch = prepare(backend, tensors)
    # One head is checked: in f64 all the scores are stored.
    want = prepare(SDPBackend.MATH, [x[:1, :1].double() for x in tensors])()
    return backend.name, distance(launch()[:1, :1], want), launch


def flash(device: torch.device, *sizes: int) -> Job:
    return attention(SDPBackend.FLASH_ATTENTION, device, *sizes)


def cudnn(device: torch.device, *sizes: int) -> Job:
    return attention(SDPBackend.CUDNN_ATTENTION, device, *sizes)
