"""What training and searching report. Importing this does not import torch."""

from msgspec import Struct

from weldlens.core.card import ModelFacts

CURVES_FILE = "curves.json"


class Check(Struct, frozen=True):
    """The loss and the F1 on the validation groups, after some steps."""

    loss: float
    f1: float
    step: int = 0

    @property
    def rank(self) -> tuple[float, float]:
        """Higher is better. Of equal F1, the lower loss is better."""
        return self.f1, -self.loss


class Curves(Struct, frozen=True):
    losses: list[float]
    """At each step."""
    validations: list[Check]
    refit_from: int
    """The step at which the validation groups joined training, or 0 if they never did."""


class TrainResult(ModelFacts, frozen=True, kw_only=True):
    model: str
    """Its hash."""
    steps: int
    device: str | None
    minutes: float
    notes: list[str]


class Setting(Struct, frozen=True):
    """One point of the space that Adapt-WeldNet searches; by default the paper's winner."""

    arch: str = "densenet121"
    tuning: str = "full"
    optimiser: str = "adamw"
    learning_rate: float = 6.41e-5
    batch_size: int = 16


class SearchTrial(Setting, frozen=True, kw_only=True):
    number: int
    score: float
    """Its best validation macro-F1."""
    state: str
    epochs: int
    ended_s: float


class SearchTrials(Struct, frozen=True):
    trials: list[SearchTrial]


class SearchResult(TrainResult, frozen=True, kw_only=True):
    best: Setting
    searched: list[str]
    trials: list[SearchTrial]
