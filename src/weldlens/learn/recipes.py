"""The settings of a training run."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    batch_size: int
    learning_rate: float
    cross_entropy: float
    """λ: the weight of cross-entropy beside the Dice loss."""
    dice: Literal["batch", "tile", "none"] = "batch"
    """Dice over the whole batch, or tile by tile, which needs a flaw in each."""
    optimiser: str = "adamw"
    weight_decay: float = 0.01
    orthogonal: bool = False
    """Muon for the hidden convolutions, in place of AdamW."""
    clip: float | None = None
    """The largest gradient norm."""
    bfloat16: bool = True
    epochs: int | None = None
    patience: int | None = None
    """Stop after this many validations that are no better than the best."""
    plateau_decay: float | None = None
    """With a value: multiply the rate by it after each epoch that does not lower the validation
    loss, and keep the best epoch. Without: a cosine schedule, whose last step is kept."""
