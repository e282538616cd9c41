"""PyTorch's side of the benchmark: one process for all cases. Its argument is the device.

Requests and answers are lines of JSON.

    (at the start)                              {"absent": why} or {"version": ...}
    {"start": job, "family": source, "sizes": [...]}    {"id": ..., "detail": ..., "error": ...}
    {"time": id, "launches": count}             {"seconds": ...}
    {"drop": id}                                {}

A request that raises is answered by {"failed": why}.

A family is the text of a Python file. A job is a function in it that takes the device and then the
sizes. It returns what is timed, its first result's error against f64, and the launch.
"""

import itertools
import json
import sys
import time
from collections.abc import Callable
from typing import Any

try:
    import torch
except ImportError as missing:
    print(json.dumps({"absent": str(missing)}))
    sys.exit()


class Server:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.launches: dict[int, Callable[[], object]] = {}
        self.ids = itertools.count()

    def start(self, family: str, job: str, sizes: list[int]) -> dict[str, object]:
        names: dict[str, Any] = {"__name__": "family"}
        exec(compile(family, f"<the family of {job}>", "exec"), names)  # noqa: S102
        torch.manual_seed(0)
        detail, error, launch = names[job](self.device, *sizes)
        self.wait()
        number = next(self.ids)
        self.launches[number] = launch
        # As text, because JSON has no NaN.
        return {"id": number, "detail": detail, "error": str(error)}

    def seconds(self, number: int, count: int) -> float:
        launch = self.launches[number]
        start = time.perf_counter()
        for _ in range(count):
            launch()
        self.wait()
        return time.perf_counter() - start

    def wait(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)

    def serve(self, request: dict[str, Any]) -> dict[str, object]:
        if "start" in request:
            return self.start(request["family"], request["start"], request["sizes"])
        if "time" in request:
            return {"seconds": self.seconds(request["time"], request["launches"])}
        del self.launches[request["drop"]]
        # The next case's contenders need the memory.
        torch.cuda.empty_cache()
        return {}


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
    device = find_device(sys.argv[1])
    if device is None:
        answer({"absent": f"it has no device named {sys.argv[1]}"})
        return
    answer({"version": torch.__version__})
    server = Server(device)
    for line in sys.stdin:
        try:
            answer(server.serve(json.loads(line)))
        except Exception as error:  # noqa: BLE001
            answer({"failed": f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main()
