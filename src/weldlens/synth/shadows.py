"""A flaw's shadow on a TOFD landmark, which moves with the flaw when it is implanted."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.physics.ascan import shift_columns
from weldlens.physics.landmarks import Landmarks
from weldlens.physics.tofd import held

_PULSE_CYCLES = 1.5
"""How far from its middle a landmark's pulse reaches."""


@dataclass(frozen=True)
class Shadow:
    """For each of a flaw's columns. It is in shares and cycles, so that it suits any scan."""

    is_on_lateral_wave: bool
    loss: np.ndarray
    delay_cycles: np.ndarray

    @classmethod
    def of(
        cls, marks: Landmarks, columns: slice, sound: np.ndarray, *, is_on_lateral_wave: bool
    ) -> "Shadow | None":
        """Against the `sound` columns. The other landmark is the clock, so a back wall is needed."""
        if marks.back_wall is None:
            return None
        own, other = marks.lateral, marks.back_wall
        if not is_on_lateral_wave:
            own, other = other, own
        late = (held(own, marks).lag - held(other, marks).lag) / marks.period
        changes = np.stack(
            [1 - own.gain / (np.median(own.gain[sound]) or 1), late - np.median(late[sound])]
        )
        loss, delay = cv2.blur(changes.astype(np.float32), (5, 1))[:, columns]
        return cls(is_on_lateral_wave, loss, delay)

    def change(
        self, values: np.ndarray, marks: Landmarks, weights: np.ndarray, way: int
    ) -> np.ndarray:
        """What it adds to these columns of another scan. `way` is −1 for a mirrored flaw."""
        loss, delay = (part[::way] * weights for part in (self.loss, self.delay_cycles))
        shaded = shift_columns(values, -delay * marks.period) * (1 - loss)
        cycles = (np.arange(len(values))[:, None] - marks.lateral.row) / marks.period
        if self.is_on_lateral_wave:
            inside = _PULSE_CYCLES - cycles
        elif marks.back_wall:
            # All that follows the back wall has come by way of it.
            inside = (
                cycles - (marks.back_wall.row - marks.lateral.row) / marks.period + _PULSE_CYCLES
            )
        else:
            return np.zeros_like(values)
        return (shaded - values) * (0.5 + 2 * inside).clip(0, 1)
