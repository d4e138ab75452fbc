"""The flaw network's second schooling, on the simulated welds that mislead it most.

One false call holds back a whole film, however few pixels it has, and a loss by pixel hardly feels
it. So this task adds a loss on peaks, and shows each weld again in proportion to that loss.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from weldlens.learn.film.patches import Sheets, WeldPatch, answers_loss, sheets_logits
from weldlens.learn.film.strips import CROSS_ENTROPY, SHEET_ROWS, SHEETS, simulated_patch
from weldlens.synth.films.fields import chance

_BLOCK_PX = 32
_PEAK_WEIGHT = 6.0
_MISS_WEIGHT = 0.3
"""A flaw spans about three blocks, and a false call one."""
_POOL = 3000
_FRESH_SHARE = 0.5
_LEAST_ODDS, _MOST_ODDS = 0.05, 3.0
"""Of being shown again. A weld with no false peak still is now and then."""


class HardeningTask:
    steps_per_epoch = 1

    def __init__(self, seed: int) -> None:
        self._seed = seed

    def losses(self, network: nn.Module, first_step: int) -> Iterator[torch.Tensor]:
        rng = np.random.default_rng([self._seed, first_step, 1])
        pool: dict[int, WeldPatch] = {}
        odds, made = np.zeros(_POOL), 0
        while True:
            places: list[int] = []
            while sum(pool[place].rows for place in places) < SHEETS * SHEET_ROWS - 96:
                if not odds.any() or chance(rng, _FRESH_SHARE):
                    places.append(made % _POOL)
                    pool[places[-1]] = simulated_patch(rng, deceptive=True)
                    made += 1
                else:
                    places.append(int(rng.choice(_POOL, p=odds / odds.sum())))
            patches = [pool[place].mirrored(rng) for place in places]
            sheets = list(map(torch.from_numpy, Sheets.of(patches, SHEETS)))
            flaw, kind = sheets_logits(network, sheets)
            false, missed = peak_losses(flaw, sheets[-1][:, :1])
            ends = np.cumsum([patch.rows for patch in patches])[:-1] // _BLOCK_PX
            by_row = false.detach().amax(dim=3).flatten().numpy()
            worst = [rows.max(initial=0) for rows in np.split(by_row, ends)]
            odds[places] = np.clip(worst, _LEAST_ODDS, _MOST_ODDS)
            peaks = (false + _MISS_WEIGHT * missed).mean()
            yield answers_loss(flaw, kind, sheets[-1], CROSS_ENTROPY) + _PEAK_WEIGHT * peaks

    def validate(self, network: nn.Module) -> None:
        """Simulation never repeats, so the training loss is a validation already."""


def peak_losses(logits: torch.Tensor, share: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """For each block, the cross-entropy of its highest logit: if it is sound, and if it is flawed.

    `share` is how much of each cell is flaw. A block beside a flaw is neither, since a flaw fades
    on beyond its label.
    """
    cells = _BLOCK_PX // 2
    most = functional.max_pool2d(share, cells)
    is_sound = functional.max_pool2d(most, 3, stride=1, padding=1) == 0
    false = functional.softplus(functional.max_pool2d(logits, cells)) * is_sound
    on_flaw = functional.max_pool2d(logits.masked_fill(share <= 0.5, -30), cells)
    return false, functional.softplus(-on_flaw) * (most > 0.5)
