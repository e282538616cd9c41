"""PyTorch's side of gpt2.rs: decoding in a CUDA graph, and eager training under autocast."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Job = tuple[str, float, Callable[[], object]]
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]


class Model:
    def __init__(
        self, device: torch.device, dtype: torch.dtype, sizes: list[int]
    ) -> None:
        vocabulary, positions, width, self.heads, blocks = sizes
        torch.manual_seed(0)
        self.parameters: list[Tensor] = []

        def tensor(*shape: int, centre: float = 0) -> Tensor:
            numbers = centre + (torch.rand(shape, device=device) * 2 - 1) / 32
            self.parameters.append(numbers.to(dtype))
            return self.parameters[-1]

        def norm() -> tuple[Tensor, Tensor]:
            return tensor(width, centre=1), tensor(width)

        def linear(outputs: int, inputs: int) -> tuple[Tensor, Tensor]:
            return tensor(outputs * width, inputs * width), tensor(outputs * width)

        self.tokens, self.places = tensor(vocabulary, width), tensor(positions, width)
        self.blocks = [
            (norm(), linear(3, 1), linear(1, 1), norm(), linear(4, 1), linear(1, 4))
            for _ in range(blocks)
        ]
        self.last_norm = norm()

    def logits(self, ids: Tensor, first: int, attend: Attend) -> Tensor:
        batch, length = ids.shape
        x = functional.embedding(ids, self.tokens) + self.places[first:][:length]
        width = x.shape[-1:]
        for number, (norm, qkv, out, mlp_norm, up, down) in enumerate(self.blocks):
            packed = functional.linear(functional.layer_norm(x, width, *norm), *qkv)
            parts = packed.view(batch, length, 3, self.heads, -1).unbind(2)
            attended = attend(number, *(part.transpose(1, 2) for part in parts))
            x = x + functional.linear(attended.transpose(1, 2).flatten(2), *out)
            hidden = functional.linear(functional.layer_norm(x, width, *mlp_norm), *up)
            x = x + functional.linear(
                functional.gelu(hidden, approximate="tanh"), *down
            )
        x = functional.layer_norm(x, width, *self.last_norm)
        return functional.linear(x, self.tokens)


def decode(device: torch.device, *sizes: int) -> Job:
    *config, position, element_bytes = sizes

    def prepare(dtype: torch.dtype) -> Callable[[], Tensor]:
        model = Model(device, dtype, config)
        _, _, width, heads, blocks = config
        shape = blocks, 2, 1, heads, position + 1, width // heads
        cache = (torch.rand(shape, device=device) - 0.5).to(dtype)
        token = torch.ones((1, 1), dtype=torch.long, device=device)

        def attend(block: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            keys, values = cache[block]
            keys[:, :, position:], values[:, :, position:] = key, value
            return functional.scaled_dot_product_attention(query, keys, values)

        return lambda: model.logits(token, position, attend)

    want = prepare(torch.float32)()
    step = prepare(torch.float32 if element_bytes == 4 else torch.float16)
    error = float((step() - want).norm() / want.norm())
    if device.type != "cuda":
        return "eager", error, lambda: step().argmax()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step().argmax()
    # The step owns the tensors that the graph reads.
    return "CUDA graph", error, lambda: (graph.replay(), step)


def train(device: torch.device, *sizes: int) -> Job:
    *config, batch, length = sizes

    def attend(_: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(
            query, key, value, is_causal=True
        )

    def prepare(in_halves: bool) -> Callable[[], Tensor]:
        model = Model(device, torch.float32, config)
        text = torch.randint(config[0], (batch * length + 1,), device=device)
        parameters = [tensor.requires_grad_() for tensor in model.parameters]
        optimiser = torch.optim.AdamW(parameters, lr=1e-4, fused=True)

        def step() -> Tensor:
            with torch.autocast(device.type, torch.bfloat16, enabled=in_halves):
                logits = model.logits(text[:-1].view(batch, length), 0, attend)
                loss = functional.cross_entropy(logits.flatten(0, 1), text[1:])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            return loss.detach()

        step()
        return step

    want = prepare(False)()
    step = prepare(True)
    return "eager, autocast, fused AdamW", float((step() / want - 1).abs()), step
