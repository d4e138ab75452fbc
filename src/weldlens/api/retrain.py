"""`retrain`: a new model from a workspace's signed reviews, compared with the one in use."""

import tempfile
from pathlib import Path

from weldlens.core.files import make_folder
from weldlens.core.progress import Progress, silent
from weldlens.learn.options import TrainingOptions
from weldlens.review.adding import local_user
from weldlens.review.retraining import RetrainResult, retrain_in
from weldlens.workspace.store import Workspace


def retrain(
    workspace: str | Path,
    *,
    options: TrainingOptions,
    actor: str | None = None,
    progress: Progress = silent,
) -> RetrainResult:
    """Hold out welds that the model in use has not seen, train on the rest, and test both on them.

    The new model joins the workspace unapproved and not in use. `actor` is who asked for it.
    """
    with (
        Workspace(Path(workspace)) as store,
        tempfile.TemporaryDirectory(dir=make_folder(store.cache("training"))) as scratch,
    ):
        return retrain_in(store, options, actor or local_user(), Path(scratch), progress)
