"""Which vehicle each log belongs to, and the files that a vehicle keeps beside its logs."""

import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from unshaken.core.errors import InputError
from unshaken.fleet.dates import is_only_a_date
from unshaken.fleet.recipe import Recipe
from unshaken.formats import find_recordings, is_recording_folder
from unshaken.models.file import load_model
from unshaken.workflows.settings import Settings

OWN_SETTINGS = "unshaken.toml"
_OTHER_JOBS = "shocks", "diagnose", "presence", "vision"


@dataclass
class Garage:
    """One vehicle's folder. `how` it came up: as a `subfolder`, `named`, or by a `file` in it."""

    folder: Path
    how: str
    name: str = ""
    sources: list[str] = field(default_factory=list)

    def recipe(self, given: Recipe) -> tuple[Recipe, Path | None]:
        """The options with the vehicle's own files in their place, and its settings file.

        A subfolder's files win over the options. In a folder that was named, the options win.
        """
        if self.how == "file":
            return given, None
        own_wins, recipe = self.how == "subfolder", given
        jobs = {path: _job_of(path) for path in self.folder.glob("[!.]*.model") if path.is_file()}
        if own_wins or not given.model:
            recipe = replace(recipe, model=_only("faults", jobs) or given.model)
        if own_wins or not given.shock_model:
            recipe = replace(recipe, shock_model=_only("shocks", jobs) or given.shock_model)
        settings = self.folder / OWN_SETTINGS
        if settings.is_file() and (own_wins or given.settings == Settings()):
            return replace(recipe, settings=Settings.load(settings)), settings
        return recipe, None


def find_vehicles(paths: Sequence[Path]) -> tuple[list[str], list[Garage]]:
    """Every log, in the order of `paths`, and the vehicles. One named twice stays in its first."""
    sources: list[str] = []
    garages: dict[Path, Garage] = {}
    first_homes: dict[str, Path] = {}
    for path in paths:
        logs = find_recordings(path) if path.is_dir() and not is_recording_folder(path) else []
        # A folder with no log in it stays, so that reading it says what is wrong.
        homes = (
            ((log, *_home(log, path)) for log in logs) if logs else [(path, path.parent, "file")]
        )
        for log, folder, how in homes:
            sources.append(str(log))
            if first_homes.setdefault(sources[-1], folder) == folder:
                garage = garages.setdefault(folder, Garage(folder, how))
                garage.how = how if garage.how == "file" else garage.how
                garage.sources.append(sources[-1])
    _name(list(garages.values()))
    return sources, list(garages.values())


def _home(log: Path, root: Path) -> tuple[Path, str]:
    """The first subfolder that is not merely a year or a day, or else the folder itself."""
    folder = root
    for part in log.relative_to(root).parts[:-1]:
        folder /= part
        if not (is_only_a_date(part) or (re.fullmatch(r"\d\d?", part) and folder.parent != root)):
            return folder, "subfolder"
    return root, "named"


def _name(garages: list[Garage]) -> None:
    names = [garage.folder.resolve().name for garage in garages]
    counts = Counter(names)
    for garage, name in zip(garages, names, strict=True):
        garage.name = name if name and counts[name] == 1 else str(garage.folder)


def _only(job: str, jobs: Mapping[Path, str]) -> Path | None:
    models = sorted(path for path in jobs if jobs[path] == job)
    if len(models) > 1:
        names = " and ".join(model.name for model in models)
        raise InputError(f"{models[0].parent} has the models {names}; keep one of them there")
    return models[0] if models else None


def _job_of(model: Path) -> str:
    """A damaged file is taken for a fault model, so that loading it says what is wrong."""
    for job in _OTHER_JOBS:
        with suppress(InputError):
            return load_model(model, lambda file: file.job, job=job, newest_version=sys.maxsize)
    return "faults"
