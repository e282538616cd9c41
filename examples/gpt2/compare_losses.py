"""Repeats a run of `gpt2 --train` with PyTorch and transformers, and compares the losses.

    gpt2 --model DIR --train FILE | python3 compare_losses.py --model DIR --train FILE

Give both the same --batch, --context and --lr.
"""

import argparse
import sys
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import GPT2LMHeadModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--context", type=int, default=128)
    parser.add_argument("--lr", type=float, default=5e-5)
    parser.add_argument("--tolerance", type=float, default=1e-3)
    options = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = Tokenizer.from_file(str(options.model / "tokenizer.json"))
    text = torch.tensor(tokenizer.encode(options.train.read_text("utf-8-sig")).ids)
    # In evaluation mode there is no dropout.
    model = GPT2LMHeadModel.from_pretrained(options.model).float().to(device).eval()
    optimiser = torch.optim.AdamW(model.parameters(), lr=options.lr)

    rows = options.batch * options.context
    differences = []
    print("step\tours\tPyTorch")
    for step, line in enumerate(sys.stdin.read().splitlines()[1:]):
        tokens = text[(step * rows + torch.arange(rows + 1)) % len(text)].to(device)
        logits = model(tokens[:-1].view(options.batch, -1)).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[1:])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        differences.append(abs(float(line.split()[1]) - loss.item()))
        print(f"{line}\t{loss.item():.6f}")
    if not differences:
        sys.exit("the input has no losses")
    print(f"The losses differ by at most {max(differences):.1e}.")
    if not all(difference <= options.tolerance for difference in differences):
        sys.exit(f"that is more than {options.tolerance}")


if __name__ == "__main__":
    main()
