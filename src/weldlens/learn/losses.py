"""The segmentation loss."""

import torch
from torch.nn import functional

from weldlens.detect.segmenter import CLASS_STRIDE


def dice_loss(
    probability: torch.Tensor, target: torch.Tensor, weights: torch.Tensor
) -> torch.Tensor:
    """Squared denominators, over the whole batch so that flaw-free tiles count too."""
    weighted = weights * probability
    shared = (weighted * target).sum()
    return 1 - (2 * shared + 1) / ((weighted * probability).sum() + (weights * target**2).sum() + 1)


def segmentation_loss(
    outputs: tuple[torch.Tensor, torch.Tensor],
    classes: torch.Tensor,
    weights: torch.Tensor,
    *,
    cross_entropy: float,
) -> torch.Tensor:
    """Dice plus λ · cross-entropy on where flaws are, plus cross-entropy on which they are."""
    flaw, kind = outputs[0][:, 0].float(), outputs[1].float()
    target = (classes > 0).float()
    loss = dice_loss(flaw.sigmoid(), target, weights)
    if cross_entropy:
        loss += cross_entropy * functional.binary_cross_entropy_with_logits(flaw, target, weights)
    if kind.shape[1] > 1:
        named = functional.max_pool2d(classes[:, None].float(), CLASS_STRIDE)[:, 0].long() - 1
        errors = functional.cross_entropy(kind, named, ignore_index=-1, reduction="none")
        say = weights[:, ::CLASS_STRIDE, ::CLASS_STRIDE] * (named >= 0)
        loss += 0.2 * (errors * say).sum() / (say.sum() + 1)
    return loss
