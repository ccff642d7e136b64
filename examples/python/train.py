"""Trains a small network to tell three spirals apart, forward and backward on generated kernels.

./dev python torch
.venv/bin/python examples/python/train.py [--device cuda | --target opencl]
"""

import argparse

import torch
from torch import nn

import codegen.torch

CLASSES = 3


def spirals(count, device):
    """Random points on the arms, and the arm of each."""
    arms = torch.randint(CLASSES, (count,))
    radius = 0.1 + 0.9 * torch.rand(count)
    angle = 2 * torch.pi * arms / CLASSES + 6 * radius + 0.15 * torch.randn(count)
    points = radius[:, None] * torch.stack([angle.cos(), angle.sin()], dim=1)
    return points.to(device), arms.to(device)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", help="where PyTorch keeps the tensors")
    parser.add_argument("--target", help="what to compile for, if not that device")
    parser.add_argument("--steps", type=int, default=300)
    args = parser.parse_args()

    torch.manual_seed(0)
    net = nn.Sequential(
        nn.Linear(2, 64),
        nn.GELU(),
        nn.Linear(64, 64),
        nn.LayerNorm(64),
        nn.GELU(),
        nn.Linear(64, CLASSES),
    ).to(args.device)
    optimizer = torch.optim.Adam(net.parameters(), lr=0.01)

    # Once the package is installed, backend="codegen" is the same, and needs no import.
    @torch.compile(backend=codegen.torch.backend, options={"target": args.target})
    def evaluate(points, arms):
        logits = net(points)
        accuracy = (logits.argmax(dim=1) == arms).float().mean()
        return nn.functional.cross_entropy(logits, arms), accuracy

    for step in range(args.steps):
        loss, _ = evaluate(*spirals(128, args.device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 50 == 0:
            print(f"step {step:4}: loss {loss.item():.4f}")

    with torch.no_grad():
        _, accuracy = evaluate(*spirals(2000, args.device))
    print(f"accuracy on new points: {accuracy.item():.1%}\n\n{codegen.torch.report()}")


if __name__ == "__main__":
    main()
