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
_PROMPT_SHARE = 0.8


class Tightener:
    def __init__(self, device: torch.device) -> None:
        sam = build_sam(VARIANTS["sam2-tiny"], None, "zero-shot", (_SIZE, _SIZE), False, 1)
        self._sam, self._device = sam.to(device).eval(), device

    def tighten(self, example: Example) -> Example:
        pairs = zip(example.sample.labels, example.targets, strict=True)
        targets = [
            self._tightened(example, target) if label.mask is None else target
            for label, target in pairs
        ]
        return replace(example, targets=targets)

    @torch.no_grad()
    def _tightened(self, example: Example, target: Target) -> Target:
        """SAM sees the box with half as much again on each side.

        A mask that misses the strongest contrast in the box changes nothing.
        """
        height, width = target.mask.shape
        down, along = height // 2 + 4, width // 2 + 4
        rows, columns = height + 2 * down, width + 2 * along
        window = compress(example.source.window(target.y - down, target.x - along, rows, columns))
        window = (window - np.median(window)) / (window.std() or 1)
        # Given a loose box, SAM often outlines the metal round the flaw, so it gets a tighter one.
        half = _PROMPT_SHARE * np.array([width / columns, height / rows], np.float32) / 2
        inputs = cv2.resize(window, (_SIZE, _SIZE))[None, None], np.r_[0.5 - half, 0.5 + half][None]
        logits = self._sam.prompted(*(torch.tensor(part, device=self._device) for part in inputs))[
            0
        ]
        mask = cv2.resize(logits[0, 0].cpu().numpy(), (columns, rows))[down:-down, along:-along] > 0
        contrast = np.abs(cv2.GaussianBlur(window, (0, 0), 1 + min(height, width) / 16))
        strongest = (contrast[down:-down, along:-along] * target.mask).argmax()
        return replace(target, mask=mask.astype(np.uint8)) if mask.flat[strongest] else target
