"""Which of SAM's weights learn. The prompt encoder never does."""

from typing import Any

import torch
from torch import nn

from weldlens.core.errors import WeldlensError

_RANK = 4


class _SplitQkv(nn.Module):
    """SAM 1's fused projection as three, since peft cannot adapt a part of a layer."""

    def __init__(self, fused: nn.Linear) -> None:
        super().__init__()
        self.q, self.k, self.v = (nn.Linear(fused.in_features, fused.in_features) for _ in "qkv")
        parts = zip(
            (self.q, self.k, self.v), fused.weight.chunk(3), fused.bias.chunk(3), strict=True
        )
        for layer, weight, bias in parts:
            layer.load_state_dict({"weight": weight, "bias": bias})

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return torch.cat([self.q(tokens), self.k(tokens), self.v(tokens)], dim=-1)


def set_tuning(model: Any, family: str, tuning: str) -> None:
    model.requires_grad_(False)
    if tuning == "lora":
        _add_lora(model.vision_encoder, family)
    elif tuning == "full":
        model.vision_encoder.requires_grad_(True)
    model.mask_decoder.requires_grad_(tuning != "zero-shot")


def _add_lora(encoder: Any, family: str) -> None:
    """Rank 4 on the global-attention blocks: q and v in SAM 1; q, k and v in SAM 2."""
    from peft import LoraConfig, inject_adapter_in_model

    if family == "mobile":
        raise WeldlensError(
            "TinyViT has no global attention for LoRA. Use --tuning full or decoder."
        )
    if family == "sam2":
        blocks = encoder.backbone.config.global_attention_blocks
        targets = [f"backbone.blocks.{index}.attn.qkv" for index in blocks]
    else:
        blocks = encoder.config.global_attn_indexes
        targets = [f"layers.{index}.attn.qkv.{part}" for index in blocks for part in "qv"]
        for index in blocks:
            encoder.layers[index].attn.qkv = _SplitQkv(encoder.layers[index].attn.qkv)
    config = LoraConfig(
        r=_RANK, lora_alpha=_RANK, target_modules=targets, init_lora_weights="gaussian"
    )
    inject_adapter_in_model(config, encoder)


def merge_lora(network: Any) -> None:
    """Fold each adapter into its layer, so that the export costs no more than the plain network."""
    for name, module in list(network.named_modules()):
        if hasattr(module, "lora_A"):
            module.merge()
            network.set_submodule(name, module.get_base_layer())
