"""PyTorch's side of adam.rs, with the same settings and check."""

from collections.abc import Callable

import torch

Launch = Callable[[], object]


def adam(device: torch.device, length: int) -> tuple[str, float, Launch]:
    start, gradients = torch.rand(2, length, device=device) * 2 - 1

    def two_steps(dtype: torch.dtype, fused: bool) -> tuple[Launch, list[torch.Tensor]]:
        params = start.to(dtype, copy=True)
        params.grad = gradients.to(dtype, copy=True)
        optimizer = torch.optim.Adam([params], lr=0.1, weight_decay=0.01, fused=fused)
        optimizer.step()
        optimizer.step()
        state = optimizer.state[params]
        return optimizer.step, [params, state["exp_avg"], state["exp_avg_sq"]]

    step, results = two_steps(torch.float32, fused=True)
    _, references = two_steps(torch.float64, fused=False)
    errors = [
        (got - want).norm() / want.norm() for got, want in zip(results, references)
    ]
    return "fused Adam", float(torch.stack(errors).max()), step
