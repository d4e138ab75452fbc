"""Box-prompted SAM turns box labels into masks."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from weldlens.detect.preprocess import compress
from weldlens.learn.examples import Example, Target
from weldlens.learn.sam.network import build_sam
from weldlens.learn.sam.variants import VARIANTS

_SIZE = 256
_SMALLEST_SHARE = 0.03


class Tightener:
    def __init__(self, device: torch.device) -> None:
        sam = build_sam(VARIANTS["sam2-tiny"], None, "zero-shot", (_SIZE, _SIZE), False, 1)
        self._sam, self._device = sam.to(device).eval(), device

    def tighten(self, example: Example) -> Example:
        pairs = zip(example.sample.labels, example.targets, strict=True)
        targets = [self._tightened(example, t) if k.mask is None else t for k, t in pairs]
        return replace(example, targets=targets)

    @torch.no_grad()
    def _tightened(self, example: Example, target: Target) -> Target:
        """SAM sees the box with half as much again on each side. An empty answer changes nothing."""
        height, width = target.mask.shape
        down, along = height // 2 + 4, width // 2 + 4
        rows, columns = height + 2 * down, width + 2 * along
        window = compress(example.source.window(target.y - down, target.x - along, rows, columns))
        window = cv2.resize((window - window.mean()) / (window.std() or 1), (_SIZE, _SIZE))
        box = [[along / columns, down / rows, 1 - along / columns, 1 - down / rows]]
        inputs = (torch.tensor(part, device=self._device) for part in (window[None, None], box))
        logits = self._sam.prompted(*inputs)[0][0, 0].cpu().numpy()
        mask = cv2.resize(logits, (columns, rows))[down:-down, along:-along] > 0
        return (
            replace(target, mask=mask.astype(np.uint8)) if mask.mean() > _SMALLEST_SHARE else target
        )
