"""The calls behind `diagnose plan`, `fit` and `predict`, for either method."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from unshaken.core.errors import require_choice
from unshaken.core.files import PathLike
from unshaken.core.progress import Progress, no_progress
from unshaken.diagnose.model import FORMAT_VERSION, JOB, Model
from unshaken.diagnose.planning import plan_of
from unshaken.diagnose.results import Diagnosis, Plan
from unshaken.diagnose.takes import Capture, Example, View
from unshaken.models import file

METHODS = ("default", "paper")


class Diagnoser(Protocol):
    """A fitted model of either method."""

    @property
    def conditions(self) -> list[str]: ...
    @property
    def views(self) -> list[View]: ...
    @property
    def notes(self) -> list[str]: ...
    def predict(self, capture: Capture) -> Diagnosis: ...
    def save(self, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None: ...


def plan(
    examples: Sequence[Example],
    *,
    method: str = "default",
    encoder: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Plan:
    """Rank positions and modalities, and choose the captures worth taking."""
    require_choice("method", method, METHODS)
    if method == "default":
        return plan_of(Model.fit(examples, encoder=encoder, progress=progress))
    from unshaken.diagnose.paper import system

    return system.plan(examples, seed=seed, progress=progress)


def fit(
    examples: Sequence[Example],
    *,
    method: str = "default",
    encoder: str | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Diagnoser:
    """Learn one machine from one or more examples of each condition.

    `encoder` names a timm model for photographs, in place of ResNet-18. `seed` is for the
    paper's networks.
    """
    require_choice("method", method, METHODS)
    if method == "default":
        return Model.fit(examples, encoder=encoder, progress=progress)
    from unshaken.diagnose.paper import system

    return system.fit(examples, seed=seed, progress=progress)


def load(path: PathLike) -> Diagnoser:
    """Open a model that `save` wrote."""

    def build(stored: file.ModelFile) -> Diagnoser:
        if stored.settings["method"] == "default":
            return Model.from_file(stored)
        from unshaken.diagnose.paper.model import PaperModel

        return PaperModel.from_file(stored)

    return file.load_model(path, build, job=JOB, newest_version=FORMAT_VERSION)


# The name that release 0.1 documented.
load_model = load
