"""The loss: Dice plus λ · cross-entropy on where flaws are, and cross-entropy on which they are."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn import functional

from weldlens.learn.examples import UNNAMED
from weldlens.learn.recipes import Recipe

_CLASS_WEIGHT = 0.2


def dice_loss(
    probability: torch.Tensor, target: torch.Tensor, weights: torch.Tensor, *, per_tile: bool
) -> torch.Tensor:
    """With squared denominators. Over a whole batch, flaw-free tiles count too."""
    axes, smoothing = ((1, 2), 1e-5) if per_tile else ((0, 1, 2), 1)
    weighted = weights * probability
    sizes = (weighted * probability).sum(axes) + (weights * target**2).sum(axes)
    return 1 - ((2 * (weighted * target).sum(axes) + smoothing) / (sizes + smoothing)).mean()


def tile_loss(network: nn.Module, batch: Sequence[torch.Tensor], recipe: Recipe) -> torch.Tensor:
    tiles, flaw, classes, weights = batch
    outputs = network(tiles.contiguous(memory_format=torch.channels_last))
    return detection_loss(outputs[:2], flaw, classes, weights, recipe)


def detection_loss(
    outputs: tuple[torch.Tensor, torch.Tensor],
    target: torch.Tensor,
    classes: torch.Tensor,
    weights: torch.Tensor,
    recipe: Recipe,
) -> torch.Tensor:
    flaw, kind = outputs[0][:, 0].float(), outputs[1].float()
    loss = flaw.new_zeros(())
    if kind.shape[1] > 1:
        cell = classes.shape[-1] // kind.shape[-1]
        named = functional.max_pool2d(classes[:, None].float(), cell)[:, 0].long() - 1
        named[named == UNNAMED] = -1
        errors = functional.cross_entropy(kind, named, ignore_index=-1, reduction="none")
        say = weights[:, ::cell, ::cell] * (named >= 0)
        loss = _CLASS_WEIGHT * (errors * say).sum() / (say.sum() + 1)
    if flaw.shape != target.shape:
        # The paper's recipe compares masks at the decoder's 256 × 256.
        both = functional.interpolate(
            torch.stack([target, weights], 1), flaw.shape[1:], mode="bilinear"
        )
        target, weights = both.unbind(1)
    if recipe.dice != "none":
        loss = loss + dice_loss(flaw.sigmoid(), target, weights, per_tile=recipe.dice == "tile")
    if recipe.cross_entropy:
        entropy = functional.binary_cross_entropy_with_logits(flaw, target, weights)
        loss = loss + recipe.cross_entropy * entropy
    return loss
