"""Optimisers for a recipe."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn

from weldlens.learn.recipes import Recipe


def make_optimisers(network: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    learnt = [p for p in network.parameters() if p.requires_grad]
    kernels = [p for p in learnt if recipe.orthogonal and p.shape[2:] == (3, 3)]
    others = [p for p in learnt if not any(p is kernel for kernel in kernels)]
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


class _KernelMuon(torch.optim.Muon):
    """PyTorch's Muon takes only matrices, so it is given channels-last kernels viewed as such."""

    def __init__(self, kernels: list[nn.Parameter], weight_decay: float) -> None:
        self._kernels = kernels
        matrices = [p.detach().permute(0, 2, 3, 1).view(len(p), -1) for p in kernels]
        super().__init__(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")

    def step(self, closure: Any = None) -> Any:
        for matrix, kernel in zip(self.param_groups[0]["params"], self._kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).reshape(matrix.shape)
        return super().step(closure)
