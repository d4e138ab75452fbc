"""What the training loop needs in order to teach a tile classifier."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from weldlens.core.tiles import LabelledTile
from weldlens.learn.classifier.networks import Classifier
from weldlens.learn.classifier.views import Views
from weldlens.learn.devices import has_bfloat16
from weldlens.learn.records import Check
from weldlens.qualification.classification import classification_figures

_SMOOTHING = 0.05
"""Labels miss faint flaws. Smoothing also holds the logits' scale, so a temperature lasts."""
_SPARSITY = 0.15
"""The cost of evidence for a flaw, cell by cell. It holds a map at 0 off the flaw."""
_VALIDATION_BATCH = 32


@dataclass
class FeatureCache:
    """Frozen layers' output, by network, transfer mode and view. Once full, it takes no more."""

    free_bytes: float = 1.5e9
    kept: dict[tuple[str, int], torch.Tensor] = field(default_factory=dict)


@dataclass
class TileTask:
    views: Views
    validation: list[LabelledTile]
    classes: list[str]
    batch_size: int
    steps_per_epoch: int
    cache: FeatureCache
    key: str
    """Names the frozen layers."""
    seed: int = 0
    least_kept: int = 6144
    on_validation: Callable[[float], None] = lambda score: None

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        model, views = cast(Classifier, network), self.views
        # With layers frozen, the same views come round again, so that their features are reused.
        kept = max(views.balanced_size // 2, self.least_kept) if len(model.frozen) else None
        for step in itertools.count(first_step):
            numbers = np.arange(self.batch_size) + step * self.batch_size
            chosen = (numbers % kept if kept else numbers + (self.seed << 32)).tolist()
            maps = self._maps(model, chosen, views.picture)
            truth = torch.tensor([views.class_of(number) for number in chosen], device=maps.device)
            loss = functional.cross_entropy(model.logits(maps), truth, label_smoothing=_SMOOTHING)
            yield loss + _SPARSITY * maps.relu().mean()

    def validate(self, network: nn.Module) -> Check | None:
        if not self.validation:
            return None
        logits, truth = self.validation_logits(cast(Classifier, network))
        f1 = classification_figures(logits.softmax(1).numpy(), truth.numpy(), self.classes).macro_f1
        self.on_validation(f1)
        return Check(functional.cross_entropy(logits, truth).item(), f1)

    @torch.no_grad()
    def validation_logits(self, model: Classifier) -> tuple[torch.Tensor, torch.Tensor]:
        numbers = torch.arange(len(self.validation)).split(_VALIDATION_BATCH)
        parts = [
            model.logits(
                self._maps(model, (~part).tolist(), lambda number: self.validation[~number].input)
            )
            for part in numbers
        ]
        truth = torch.tensor([self.classes.index(tile.name) for tile in self.validation])
        return torch.cat(parts).cpu().nan_to_num(), truth

    def _maps(
        self, model: Classifier, numbers: Sequence[int], picture: Callable[[int], np.ndarray]
    ) -> torch.Tensor:
        device, cache = model.head.weight.device, self.cache
        features = {
            number: cache.kept[self.key, number]
            for number in numbers
            if (self.key, number) in cache.kept
        }
        with torch.autocast(device.type, torch.bfloat16, has_bfloat16(device)):
            if new := [number for number in numbers if number not in features]:
                tiles = torch.from_numpy(
                    np.stack([picture(number) for number in new], dtype=np.float32)
                )
                made = model.start(tiles[:, None].to(device))
                features |= dict(zip(new, made, strict=True))
                if len(model.frozen) and cache.free_bytes >= made.nbytes:
                    cache.free_bytes -= made.nbytes
                    cache.kept |= {(self.key, number): features[number] for number in new}
            batch = torch.stack([features[number] for number in numbers])
            return model.maps(batch.contiguous(memory_format=torch.channels_last))
