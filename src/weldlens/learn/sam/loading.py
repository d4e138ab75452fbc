"""Published SAM weights, set up for an input of another size than 1024 × 1024."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from weldlens.core.errors import WeldlensError, reading
from weldlens.learn.hub import weights_folder
from weldlens.learn.sam.variants import Variant

_PATCH = 16


def load_sam(variant: Variant, weights: str | Path | None, size: tuple[int, int]) -> Any:
    """A transformers SAM for inputs of `size`, which is square for all but SAM 2."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if variant.family == "mobile":
        from weldlens.learn.sam.mobile import load_mobile_sam

        return _resize_prompts(load_mobile_sam(weights), size)
    folder = weights_folder(str(weights or variant.weights))
    kind: Any = transformers.Sam2Model if variant.family == "sam2" else transformers.SamModel
    # Fused attention in SAM 1 cannot be exported when one window covers the whole tile.
    attention = "sdpa" if variant.family == "sam2" else "eager"
    with reading(folder, f"{kind.__name__} weights"):
        model, report = kind.from_pretrained(
            folder,
            use_safetensors=True,
            dtype=torch.float32,
            attn_implementation=attention,
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise WeldlensError(f"lacks {min(report['missing_keys'])}. Is it for this --arch?")
    return (_resize_sam2 if variant.family == "sam2" else _resize_sam)(model, size)


def _resize_prompts(model: Any, size: tuple[int, int]) -> Any:
    """Box corners become shares of the input, from 0 to `input_image_size` on both axes."""
    grid = size[0] // _PATCH, size[1] // _PATCH
    model.prompt_encoder.image_embedding_size = grid
    model.config.prompt_encoder_config.image_embedding_size = grid[0]
    return model


def _resize_sam2(model: Any, size: tuple[int, int]) -> Any:
    model.backbone_feature_sizes = [[side // stride for side in size] for stride in (4, 8, 16)]
    # In eval mode it would swap a mask that it finds unstable for another head's.
    model.mask_decoder.dynamic_multimask_via_stability = False
    stride = 4
    for block in model.vision_encoder.backbone.blocks:
        if block.query_stride:
            stride *= 2
        elif block.window_size >= max(size) // stride:
            block.window_size = 0  # One window holds it all, and would be mostly padding.
    return _resize_prompts(model, size)


def _resize_sam(model: Any, size: tuple[int, int]) -> Any:
    """The position tables assume 1024 pixels, so they are interpolated."""
    encoder, grid = model.vision_encoder, size[0] // _PATCH
    encoder.patch_embed.image_size = size
    if encoder.pos_embed.shape[1] != grid:
        table = encoder.pos_embed.permute(0, 3, 1, 2)
        table = functional.interpolate(table, (grid, grid), mode="bicubic", antialias=True)
        encoder.pos_embed = nn.Parameter(table.permute(0, 2, 3, 1).contiguous())
        for layer in encoder.layers:
            if layer.window_size == 0:
                for name in ("rel_pos_h", "rel_pos_w"):
                    setattr(layer.attn, name, _stretched(getattr(layer.attn, name), 2 * grid - 1))
    return _resize_prompts(model, size)


def _stretched(table: torch.Tensor, length: int) -> nn.Parameter:
    # Aligned corners keep offset zero in the middle.
    resized = functional.interpolate(table.T[None], length, mode="linear", align_corners=True)
    return nn.Parameter(resized[0].T.contiguous())
