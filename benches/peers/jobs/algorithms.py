"""PyTorch's and CuPy's side of algorithms.rs and fft.rs.

A job whose result is exact, or random, reports an error of 0.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Job = tuple[str, float, Callable[[], object]]


def keys(device: torch.device, length: int, bound: int) -> Tensor:
    return torch.randint(bound, (length,), dtype=torch.int32, device=device)


def sort_pairs(device: torch.device, length: int) -> Job:
    x = keys(device, length, 2**31 - 1)
    return "sort, with indices", 0.0, lambda: torch.sort(x, stable=True)


def sort_in_cupy(device: torch.device, length: int) -> Job:
    import cupy

    x = cupy.from_dlpack(keys(device, length, 2**31 - 1)).view(cupy.uint32)
    return f"{cupy.__version__} sort", 0.0, lambda: cupy.sort(x)


def select(device: torch.device, length: int, bound: int) -> Job:
    x = keys(device, length, bound)
    return "masked_select", 0.0, lambda: x.masked_select(x < bound // 2)


def histogram(device: torch.device, length: int, bound: int) -> Job:
    x = keys(device, length, bound)
    return "bincount", 0.0, lambda: x.bincount(minlength=bound)


def unique(device: torch.device, length: int, bound: int) -> Job:
    x = keys(device, length, bound)
    return "unique_consecutive", 0.0, x.unique_consecutive


def uniform(device: torch.device, length: int) -> Job:
    return "uniform_", 0.0, torch.empty(length, device=device).uniform_


def normal(device: torch.device, length: int) -> Job:
    return "normal_", 0.0, torch.empty(length, device=device).normal_


def fft(device: torch.device, rows: int, length: int, axes: int) -> Job:
    x = torch.randn((rows, length), dtype=torch.complex64, device=device)
    work = torch.fft.fft if axes == 1 else torch.fft.fft2
    want = work(x.to(torch.complex128))
    error = (work(x) - want).norm() / want.norm()
    detail = "fft, by cuFFT" if device.type == "cuda" else "fft"
    return detail, float(error), lambda: work(x)
