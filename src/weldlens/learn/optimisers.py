"""Optimisers for a recipe."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn

from weldlens.learn.recipes import Recipe


def make_optimisers(network: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    learnt = [weights for weights in network.parameters() if weights.requires_grad]
    kernels = [weights for weights in learnt if recipe.orthogonal and weights.shape[2:] == (3, 3)]
    others = [weights for weights in learnt if not any(weights is kernel for kernel in kernels)]
    kinds: dict[str, Callable[..., torch.optim.Optimizer]] = {
        "adamw": partial(torch.optim.AdamW, weight_decay=recipe.weight_decay, fused=True),
        "adam": partial(torch.optim.Adam, fused=True),
        "sgd": partial(torch.optim.SGD, momentum=0.9, foreach=True),
        "rmsprop": partial(torch.optim.RMSprop, foreach=True),
        "adagrad": partial(torch.optim.Adagrad, foreach=True),
        "adadelta": partial(torch.optim.Adadelta, foreach=True),
        "adamax": partial(torch.optim.Adamax, foreach=True),
    }
    main = kinds[recipe.optimiser](others)
    return [main, _KernelMuon(kernels, recipe.weight_decay)] if kernels else [main]


class _KernelMuon(torch.optim.Optimizer):
    """Muon for convolutions: each step is the momentum with its singular values levelled.

    PyTorch's own takes only matrices, and works in bfloat16. On a CPU that lacks bfloat16, that
    costs more than half as much as the network's own forward and backward pass.
    """

    _MOMENTUM = 0.95
    _LEVELLING = (3.4445, -4.7750, 2.0315)
    """The published coefficients of the Newton-Schulz iteration."""

    def __init__(self, kernels: list[nn.Parameter], weight_decay: float) -> None:
        super().__init__(kernels, {"lr": 1e-3, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 1 - self._MOMENTUM)
            ahead = kernel.grad.lerp(momentum, self._MOMENTUM).flatten(1)
            # This scale gives a step the size of AdamW's, so that one learning rate serves both.
            size = group["lr"] * 0.2 * max(ahead.shape) ** 0.5
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(self._levelled(ahead).view(kernel.shape), alpha=size)

    def _levelled(self, matrix: torch.Tensor) -> torch.Tensor:
        first, third, fifth = self._LEVELLING
        matrix = matrix / matrix.norm().clamp(min=1e-7)
        for _ in range(5):
            gram = matrix @ matrix.T
            matrix = first * matrix + (third * gram + fifth * gram @ gram) @ matrix
        return matrix
