"""PyTorch's side of the benchmark. Arguments: JOB LENGTH DEVICE.

Answers are lines of JSON. The first is {"absent": why} or {"detail": ..., "error": ...}.
After that, each count on the input is answered by the seconds that so many launches took.
"""

import json
import sys
import time
from collections.abc import Callable

try:
    import torch
except ImportError as missing:
    print(json.dumps({"absent": str(missing)}))
    sys.exit()

# What is timed, its first result's error against f64, and the launch.
Job = tuple[str, float, Callable[[], object]]


def adam(length: int, device: torch.device) -> Job:
    """The settings and the check are those of jobs/adam.rs."""
    start, gradients = torch.rand(2, length, device=device) * 2 - 1

    def two_steps(
        dtype: torch.dtype, fused: bool
    ) -> tuple[Callable[[], object], list[torch.Tensor]]:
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


def clear(length: int, device: torch.device) -> Job:
    buffer = torch.full([length], torch.nan, device=device)
    buffer.zero_()
    return "zero_", float(buffer.abs().max()), buffer.zero_


def find_device(name: str) -> torch.device | None:
    if name == "cpu":
        return torch.device("cpu")
    for index in range(torch.cuda.device_count()):
        if torch.cuda.get_device_name(index) == name:
            return torch.device("cuda", index)
    return None


def answer(value: object) -> None:
    print(json.dumps(value), flush=True)


def main() -> None:
    job, length, device_name = sys.argv[1:]
    device = find_device(device_name)
    if device is None:
        answer({"absent": f"it has no device named {device_name}"})
        return
    torch.manual_seed(0)
    detail, error, launch = {"adam": adam, "clear": clear}[job](int(length), device)
    # As text, because JSON has no NaN.
    answer({"detail": f"{torch.__version__} {detail}", "error": str(error)})
    for line in sys.stdin:
        launches = int(line)
        start = time.perf_counter()
        for _ in range(launches):
            launch()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        answer(time.perf_counter() - start)


if __name__ == "__main__":
    main()
