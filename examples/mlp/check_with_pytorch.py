"""Repeats a run of `mlp --record FOLDER` in PyTorch, and compares the losses."""

import argparse
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

FORMAT = 1


def load(path: Path, dtype: torch.dtype) -> Tensor:
    return torch.frombuffer(bytearray(path.read_bytes()), dtype=dtype)


def build(widths: list[int], params: Tensor) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        weights, biases, params = params.tensor_split(
            [inputs * outputs, (inputs + 1) * outputs]
        )
        linear = nn.Linear(inputs, outputs)
        linear.load_state_dict({"weight": weights.view(inputs, -1).T, "bias": biases})
        layers += [linear, nn.ReLU()]
    return nn.Sequential(*layers[:-1])


def train(folder: Path, widths: list[int], batch: int, lr: float) -> Iterator[float]:
    features = load(folder / "features.f32", torch.float32).view(-1, widths[0])
    labels = load(folder / "labels.u32", torch.int32).long()
    model = build(widths, load(folder / "params.f32", torch.float32))
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    for epoch in load(folder / "order.u32", torch.int32).long().split(len(labels)):
        for picks in epoch.split(batch):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(features[picks]), labels[picks])
            loss.backward()
            optimizer.step()
            yield loss.item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--steps",
        type=int,
        default=50,
        help="the first steps, which must agree; later, rounding makes any two runs part",
    )
    parser.add_argument("--tolerance", type=float, default=1e-4, help="relative")
    options = parser.parse_args()
    try:
        run = json.loads((options.folder / "run.json").read_text())
    except (OSError, ValueError) as error:
        sys.exit(f"error: {options.folder} holds no finished record: {error}")
    if run["format"] != FORMAT:
        sys.exit(f"error: the record has format {run['format']}, not {FORMAT}")

    print("step\tmlp\tpytorch")
    theirs = train(options.folder, run["widths"], run["batch"], run["lr"])
    gaps = []
    for step, (got, want) in enumerate(zip(run["losses"], theirs, strict=True), 1):
        print(f"{step}\t{got:.7f}\t{want:.7f}")
        gaps.append(abs(got - want) / max(want, 1e-3))
    first = gaps[: options.steps]
    print(
        f"largest relative gap in {len(first)} steps: {max(first):.1e}", file=sys.stderr
    )
    if not all(gap <= options.tolerance for gap in first):
        sys.exit("error: the losses differ")


if __name__ == "__main__":
    main()
