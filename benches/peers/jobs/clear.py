"""PyTorch's side of clear.rs."""

from collections.abc import Callable

import torch


def clear(device: torch.device, length: int) -> tuple[str, float, Callable[[], object]]:
    buffer = torch.full([length], torch.nan, device=device)
    buffer.zero_()
    return "zero_", float(buffer.abs().max()), buffer.zero_
