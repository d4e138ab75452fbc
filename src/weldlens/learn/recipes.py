"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    tile: int
    batch_size: int
    learning_rate: float
    cross_entropy: float
    """λ: the weight of cross-entropy beside the Dice loss."""
    weight_decay: float = 0.01
    orthogonal: bool = False
    """Muon for the hidden convolutions, in place of AdamW."""
    bfloat16: bool = True
    epochs: int | None = None
    plateau_decay: float | None = None
    """With a value: multiply the rate by it after each epoch that does not lower the validation
    loss, and keep the best epoch. Without: a cosine schedule, whose last step is kept."""


COMPACT = Recipe(
    tile=256, batch_size=16, learning_rate=3e-3, cross_entropy=5, weight_decay=0.05, orthogonal=True
)
