"""SAM behind the interface that every segmenter here has."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from weldlens.detect.segmenter import CLASS_STRIDE
from weldlens.learn.sam.loading import load_sam
from weldlens.learn.sam.tuning import set_tuning
from weldlens.learn.sam.variants import Variant

_PAPER_SIZE = (1024, 1024)
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class SamSegmenter(nn.Module):
    """The first mask for a whole-image box prompt, with a small head that names the class."""

    def __init__(self, sam: Any, classes: int, size: tuple[int, int], *, grey: bool) -> None:
        super().__init__()
        self.sam, self.size, self.grey = sam, size, grey
        self.kind = nn.Conv2d(sam.prompt_encoder.hidden_size, classes, 1)
        # Scans in noise units are already about as spread as normalised photographs.
        mean, spread = (_IMAGENET_MEAN, _IMAGENET_STD) if grey else ((0.0,) * 3, (1.0,) * 3)
        self.mean: torch.Tensor
        self.spread: torch.Tensor
        self.register_buffer("mean", torch.tensor(mean).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("spread", torch.tensor(spread).view(1, 3, 1, 1), persistent=False)

    def train(self, mode: bool = True) -> "SamSegmenter":
        super().train(mode)
        # A frozen encoder keeps its batch statistics too.
        if not any(weights.requires_grad for weights in self.sam.vision_encoder.parameters()):
            self.sam.vision_encoder.eval()
        return self

    def forward(self, tiles: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        whole = tiles.new_tensor([0, 0, 1, 1]).expand(len(tiles), 4)
        masks, features = self.prompted(tiles, whole)
        rows, columns = tiles.shape[2:]
        kinds = _resized(self.kind(features), (rows // CLASS_STRIDE, columns // CLASS_STRIDE))
        # The paper's loss is taken at the decoder's own size.
        return masks if self.grey and self.training else _resized(masks, (rows, columns)), kinds

    def prompted(self, tiles: torch.Tensor, boxes: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Mask logits at a quarter of the input size, for a box per tile in shares of the tile."""
        pixels = (_resized(tiles, self.size) - self.mean) / self.spread
        boxes = boxes[:, None] * self.sam.prompt_encoder.input_image_size
        if hasattr(self.sam, "backbone_feature_sizes"):
            output = self.sam(pixel_values=pixels, input_boxes=boxes, multimask_output=False)
            return output.pred_masks[:, 0], output.image_embeddings[-1]
        features = self.sam.vision_encoder(pixels).last_hidden_state
        output = self.sam(image_embeddings=features, input_boxes=boxes, multimask_output=False)
        return output.pred_masks[:, 0], features


def _resized(maps: torch.Tensor, size: tuple[int, int]) -> torch.Tensor:
    same = tuple(maps.shape[2:]) == size
    return maps if same else functional.interpolate(maps, size, mode="bilinear")


def build_sam(
    variant: Variant,
    weights: str | Path | None,
    tuning: str,
    tile: tuple[int, int],
    paper: bool,
    classes: int,
) -> SamSegmenter:
    """At the tile's own scale, stretched to a square where SAM 1 needs one; the paper's at 1024."""
    size = _PAPER_SIZE if paper else tile if variant.family == "sam2" else (max(tile), max(tile))
    sam = load_sam(variant, weights, size)
    set_tuning(sam, variant.family, tuning)
    return SamSegmenter(sam, classes, size, grey=paper)
