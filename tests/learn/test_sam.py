import json
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file

import weldlens
from weldlens.core.card import ModelCard, Tiling
from weldlens.core.dataset import Label, Sample
from weldlens.core.scan import Scan
from weldlens.learn import patches
from weldlens.learn.examples import Example
from weldlens.learn.export import Deployed, export
from weldlens.learn.sam.mobile import load_mobile_sam, our_name
from weldlens.learn.sam.network import build_sam
from weldlens.learn.sam.tuning import merge_lora
from weldlens.learn.sam.variants import VARIANTS


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Tiny random weights for each family."""
    root = tmp_path_factory.mktemp("weights")
    decoder = {"mask_decoder_config": {"mlp_dim": 32}}
    vision = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "mlp_dim": 64}
    vision |= {"global_attn_indexes": [1], "initializer_range": 0.02}
    transformers.SamModel(transformers.SamConfig(vision_config=vision, **decoder)).save_pretrained(
        root / "sam"
    )
    hiera = {
        "hidden_size": 8,
        "embed_dim_per_stage": [8, 16, 32, 64],
        "blocks_per_stage": [1, 1, 2, 1],
    }
    hiera |= {"global_attention_blocks": [3], "model_type": "sam2_hiera_det_model"}
    vision = {"backbone_config": hiera, "backbone_channel_list": [64, 32, 16, 8]}
    transformers.Sam2Model(
        transformers.Sam2Config(vision_config=vision, **decoder)
    ).save_pretrained(root / "sam2")
    return {"sam": root / "sam", "sam2": root / "sam2", "mobile": "random"}


def network(tiny, arch, tuning, paper=False):
    variant = VARIANTS[arch]
    return build_sam(
        variant, tiny[variant.family], tuning, (64, 64) if paper else (96, 64), paper, 2
    )


def learning(model):
    return {name for name, parameter in model.sam.named_parameters() if parameter.requires_grad}


@pytest.mark.parametrize("arch", VARIANTS)
def test_every_variant_learns_at_the_scans_own_scale(tiny, arch):
    torch.manual_seed(0)
    model, tiles = network(tiny, arch, VARIANTS[arch].tuning).train(), torch.randn(2, 1, 96, 64)
    optimiser = torch.optim.AdamW(
        [parameter for parameter in model.parameters() if parameter.requires_grad], 1e-4
    )
    losses = []
    for _ in range(4):
        flaw, kind = model(tiles)
        losses.append(torch.nn.functional.softplus(flaw).mean())
        losses[-1].backward()
        optimiser.step()
        optimiser.zero_grad()
    assert (flaw.shape, kind.shape) == ((2, 1, 96, 64), (2, 2, 12, 8))
    assert losses[-1] < losses[0]
    assert not any("prompt_encoder" in name or "shared" in name for name in learning(model))


@pytest.mark.parametrize(
    ("arch", "adapted"),
    [
        ("sam-base", {"layers.1.attn.qkv.q", "layers.1.attn.qkv.v"}),
        ("sam2-tiny", {"backbone.blocks.3.attn.qkv"}),
    ],
)
def test_lora_adapts_only_global_attention_and_merges_exactly(tiny, arch, adapted):
    model, tiles = network(tiny, arch, "lora").eval(), torch.randn(1, 1, 96, 64)
    encoder = {name for name in learning(model) if name.startswith("vision_encoder")}
    assert {re.sub(r"vision_encoder\.|\.lora_.*", "", name) for name in encoder} == adapted
    with torch.no_grad():
        plain = model(tiles)[1]
        for name, parameter in model.named_parameters():
            if "lora_B" in name:
                assert parameter.shape[1] == 4
                parameter.normal_()
        before = model(tiles)[1]
        merge_lora(model)
        torch.testing.assert_close(model(tiles)[1], before, atol=1e-5, rtol=1e-3)
    assert not torch.equal(plain, before)
    assert not any("lora" in name for name in model.state_dict())


def test_decoder_only_and_zero_shot(tiny):
    assert {name.split(".")[0] for name in learning(network(tiny, "sam2-tiny", "decoder"))} == {
        "mask_decoder"
    }
    assert not learning(network(tiny, "sam2-tiny", "zero-shot"))


def test_the_papers_patches_are_annotated_ones_with_filled_boxes():
    label = Label.of_mask("crack", np.eye(10, dtype=bool), 70, 5)
    example = Example.of(
        Scan("", np.full((100, 150), 9, np.uint8), "tofd"), Sample("", (label,)), ["crack"]
    )
    cut = patches.cut([example])
    assert [patch.sample.labels[0].box for patch in cut] == [(38, 5, 48, 15), (6, 5, 16, 15)]
    assert all(patch.scan.shape == (64, 64) and patch.targets[0].mask.all() for patch in cut)


def test_the_papers_recipe_trains_at_1024_and_exports(tiny, tofd_sets, tmp_path):
    assert network(tiny, "sam2-tiny", "full", paper=True).train()(torch.rand(1, 1, 64, 64))[
        0
    ].shape[2:] == (256, 256)
    weldlens.simulate(modality="tofd", out=tmp_path / "data", count=1)
    options = {"arch": "sam2-tiny", "recipe": "paper", "weights": tiny["sam2"], "batch_size": 1}
    result = weldlens.train(tmp_path / "data", out=tmp_path / "m", steps=2, **options)
    assert (result["threshold"], result["preprocessing"], result["tiling"]["rows"]) == (
        0.5,
        "grey",
        64,
    )
    assert result["training"]["settings"]["learning_rate"] == 1e-5


@pytest.mark.parametrize(
    ("arch", "tuning"), [("sam-huge", "lora"), ("sam-base", "zero-shot"), ("mobile-sam", "full")]
)
def test_export_matches_torch(tiny, tofd_sets, tmp_path, arch, tuning):
    options = {
        "arch": arch,
        "tuning": tuning,
        "weights": tiny[VARIANTS[arch].family],
        "batch_size": 2,
    }
    result = weldlens.train(tofd_sets / "test", out=tmp_path, steps=3, **options)
    assert result["training"]["export_error"] < 1e-3


def test_sam_1_exports_when_one_window_covers_the_tile(tiny, tmp_path):
    tiling = Tiling(rows=96, columns=64, overlap=32, fixed=True)
    card = ModelCard(arch="sam-base", modality="tofd", classes=["a", "b"], tiling=tiling)
    tile = np.random.default_rng(0).standard_normal((96, 64), np.float32)
    assert (
        export(Deployed(network(tiny, "sam-base", "full")), card, [tile[None]], tmp_path / "m.onnx")
        < 1e-3
    )


def test_published_sam2_learns_and_inspects_without_torch(tofd_sets, tmp_path):
    options = {"arch": "sam2-tiny", "steps": 16, "batch_size": 2, "refit": False}
    weldlens.train(tofd_sets / "test", out=tmp_path, **options)
    losses = json.loads((tmp_path / "curves.json").read_text())["losses"]
    assert np.mean(losses[-4:]) < np.mean(losses[:4])
    scan = next((tofd_sets / "train/images").iterdir())
    script = "import sys, weldlens; r = weldlens.inspect(sys.argv[1], model=sys.argv[2]); "
    script += "print(r['scans'][0]['assessed'], 'torch' in sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", script, scan, tmp_path], capture_output=True, text=True
    )
    assert run.stdout.split() == ["True", "False"]


def test_box_prompted_sam_finds_the_flaw_in_a_loose_box():
    from weldlens.learn.sam.boxes import Tightener

    disc = np.hypot(*(np.indices((200, 200)) - 100)) < 14
    film = np.random.default_rng(0).normal(120, 2, disc.shape) - 30 * disc
    sample = Sample("", (Label("pore", (80, 80, 120, 120)),))
    example = Example.of(Scan("", film.astype(np.uint8), "rt"), sample, ["pore"])
    (target,) = Tightener(torch.device("cpu")).tighten(example).targets
    assert (target.mask == disc[80:120, 80:120]).mean() > 0.93


@pytest.mark.parametrize(
    ("published", "ours"),
    [
        (
            "image_encoder.patch_embed.seq.2.c.weight",
            "vision_encoder.trunk.patch_embed.conv2.conv.weight",
        ),
        (
            "image_encoder.layers.0.downsample.conv3.bn.bias",
            "vision_encoder.trunk.stages.1.downsample.conv3.bn.bias",
        ),
        (
            "image_encoder.layers.2.blocks.5.attn.attention_biases",
            "vision_encoder.trunk.stages.2.blocks.5.attn.attention_biases",
        ),
        (
            "image_encoder.layers.3.blocks.0.mlp.norm.weight",
            "vision_encoder.trunk.stages.3.blocks.0.mlp.norm.weight",
        ),
        ("image_encoder.neck.3.bias", "vision_encoder.neck.layer_norm2.bias"),
        (
            "prompt_encoder.mask_downscaling.4.weight",
            "prompt_encoder.mask_embed.layer_norm2.weight",
        ),
        ("prompt_encoder.point_embeddings.3.weight", "prompt_encoder.point_embed.3.weight"),
        (
            "mask_decoder.transformer.norm_final_attn.bias",
            "mask_decoder.transformer.layer_norm_final_attn.bias",
        ),
        ("mask_decoder.output_upscaling.3.weight", "mask_decoder.upscale_conv2.weight"),
        (
            "mask_decoder.output_hypernetworks_mlps.0.layers.1.bias",
            "mask_decoder.output_hypernetworks_mlps.0.layers.0.bias",
        ),
    ],
)
def test_mobile_sams_published_names_map_onto_ours(published, ours):
    assert our_name(published) == ours
    assert ours in load_mobile_sam("random").state_dict()


def test_mobile_sam_never_starts_from_random_or_partial_weights_unasked(tmp_path):
    with pytest.raises(weldlens.WeldlensError, match="needs --weights"):
        load_mobile_sam(None)
    save_file(
        {"prompt_encoder.pe_layer.matrix": torch.zeros(2, 128)}, tmp_path / "part.safetensors"
    )
    with pytest.raises(weldlens.WeldlensError, match="Missing key"):
        load_mobile_sam(tmp_path / "part.safetensors")
