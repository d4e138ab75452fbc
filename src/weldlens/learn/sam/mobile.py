"""MobileSAM, built from timm's TinyViT and SAM's neck and decoder."""

import re
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from torch import nn
from transformers import SamConfig, SamModel
from transformers.models.sam.modeling_sam import SamVisionEncoderOutput, SamVisionNeck

from weldlens.core.errors import WeldlensError, reading

RANDOM = "random"

# From the published checkpoint's names to ours, applied in order. It keeps each downsampling at
# the end of a stage, where timm has it at the start of the next.
_NAMES: list[tuple[str, Any]] = [
    (r"^image_encoder\.layers\.(\d)\.downsample", lambda m: f"stages.{int(m[1]) + 1}.downsample"),
    (r"^image_encoder\.layers", "stages"),
    (r"^image_encoder\.patch_embed\.seq\.(\d)", lambda m: f"patch_embed.conv{int(m[1]) // 2 + 1}"),
    (r"^(stages|patch_embed)", r"vision_encoder.trunk.\1"),
    (r"\.c\.weight$", ".conv.weight"),
    (r"^image_encoder\.neck\.([02])", lambda m: f"vision_encoder.neck.conv{int(m[1]) // 2 + 1}"),
    (
        r"^image_encoder\.neck\.([13])",
        lambda m: f"vision_encoder.neck.layer_norm{int(m[1]) // 2 + 1}",
    ),
    (r"^prompt_encoder\.pe_layer\..*", "shared_image_embedding.positional_embedding"),
    (r"point_embeddings", "point_embed"),
    (r"mask_downscaling\.([036])", lambda m: f"mask_embed.conv{int(m[1]) // 3 + 1}"),
    (r"mask_downscaling\.([14])", lambda m: f"mask_embed.layer_norm{int(m[1]) // 3 + 1}"),
    (r"output_upscaling\.([03])", lambda m: f"upscale_conv{int(m[1]) // 3 + 1}"),
    (r"output_upscaling\.1", "upscale_layer_norm"),
    (r"^(mask_decoder\.transformer.*)\.norm", r"\1.layer_norm"),
    (
        r"(mlps\.\d|iou_prediction_head)\.layers\.(\d)",
        lambda m: f"{m[1]}.{('proj_in', 'layers.0', 'proj_out')[int(m[2])]}",
    ),
]
_UNUSED = re.compile(r"^image_encoder\.(norm_head|head)\.|attention_bias_idxs$")


class _Encoder(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.trunk: Any = timm.create_model("tiny_vit_5m_224", num_classes=0)
        self.trunk.head = nn.Identity()
        # Its last stage stays at stride 16, which SAM's decoder expects.
        last: Any = self.trunk.get_submodule("stages.3.downsample.conv2.conv")
        last.stride = (1, 1)
        self.neck = SamVisionNeck(config)

    def forward(self, pixels: torch.Tensor, **_: Any) -> SamVisionEncoderOutput:
        features = self.trunk.forward_features(pixels).permute(0, 2, 3, 1)
        return SamVisionEncoderOutput(last_hidden_state=self.neck(features))


def load_mobile_sam(weights: str | Path | None) -> SamModel:
    if weights is None:
        raise WeldlensError(
            "--arch mobile-sam needs --weights: its authors' mobile_sam.pt, which is not on the "
            f'model hub, or "{RANDOM}" to start from nothing.'
        )
    vision = {"hidden_size": 320, "num_hidden_layers": 0, "global_attn_indexes": []}
    model: Any = SamModel(SamConfig(vision_config=vision))
    model.vision_encoder = _Encoder(model.config.vision_config)
    table = model.shared_image_embedding.positional_embedding
    model.prompt_encoder.shared_embedding.positional_embedding = table
    if str(weights) == RANDOM:
        nn.init.normal_(table)
    else:
        _load(model, Path(weights))
    return model


def _load(model: nn.Module, path: Path) -> None:
    with reading(path, "a MobileSAM checkpoint"):
        # The published file is a pickle: torch 2.10 and later read tensors alone from it.
        is_pickle = path.suffix.lower() != ".safetensors"
        stored = torch.load(path, "cpu", weights_only=True) if is_pickle else load_file(path)
        state = {our_name(name): v for name, v in stored.items() if not _UNUSED.search(name)}
        shared = state["shared_image_embedding.positional_embedding"]
        model.load_state_dict(
            state | {"prompt_encoder.shared_embedding.positional_embedding": shared}
        )


def our_name(published: str) -> str:
    for pattern, replacement in _NAMES:
        published = re.sub(pattern, replacement, published)
    return published
