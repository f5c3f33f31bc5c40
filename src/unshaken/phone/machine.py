"""One machine's folder: `machine.json`, `examples/<condition>/<position>/` and `history/`."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from unshaken.core.errors import InputError, UnshakenError
from unshaken.core.plain import plain
from unshaken.diagnose.folders import read_capture, read_take
from unshaken.diagnose.layout import Filed, filed, modality_of, take_files
from unshaken.diagnose.model import Model
from unshaken.diagnose.planning import plan_of
from unshaken.diagnose.takes import Example
from unshaken.phone.floor import Floor
from unshaken.phone.history import History
from unshaken.phone.names import checked_name
from unshaken.phone.stored import restore, store
from unshaken.phone.uploads import Upload, new_stamp

SETTINGS_FILE = "machine.json"


class Machine:
    """The example files are the truth. The model is fitted from them, and again at each change."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.floor = Floor.from_json(restore(folder / SETTINGS_FILE))
        self.history = History(folder / "history")
        self._taught = folder / "examples"
        self._lock = threading.RLock()
        self._examples: list[Example] | None = None
        self._model: Model | None = None

    @classmethod
    def create(cls, folder: Path, floor: Floor) -> "Machine":
        store(folder / SETTINGS_FILE, plain(floor))
        return cls(folder)

    def change_floor(self, changes: Mapping[str, Any]) -> None:
        """Apply what a phone sends. Spots are added to those that other phones have saved."""
        with self._lock:
            spots = Floor.from_json({"spots": changes.get("spots", {})}).spots
            named = {self.position_named(name): spot for name, spot in spots.items()}
            kept = {"marker_set": self.floor.marker_set, "spots": {**self.floor.spots, **named}}
            floor = Floor.from_json(plain(self.floor) | dict(changes) | kept)
            store(self.folder / SETTINGS_FILE, plain(floor))
            self.floor = floor

    def position_named(self, typed: object) -> str:
        """A valid name, spelt as this machine already knows it if it does."""
        known = [*self.floor.spots, *(folder.name for folder in self._taught.glob("*/*/"))]
        return checked_name("position", typed, known)

    def teach(self, condition: object, takes: Sequence[tuple[object, Upload]]) -> None:
        """Add (position, upload) examples. They are kept only if a model can be made with them."""
        with self._lock:
            known = self._loaded()
            name = checked_name("condition", condition, {example.condition for example in known})
            added = [
                Example(name, self.position_named(position), upload.take)
                for position, upload in takes
            ]
            model = Model.fit([*known, *added])
            for example, (_, upload) in zip(added, takes, strict=True):
                upload.keep_in(self._taught / name / example.position)
                # If a later take finds the disk full, the model must follow those that are kept.
                known.append(example)
                self._model = None
            self._model = model

    def teach_visit(self, condition: object, visit: str) -> None:
        """Learn from a past visit, once someone has found out what the condition was."""
        folder = self.history.folder_of(visit)
        files = take_files(folder)
        if not files:
            raise InputError("nothing was captured on this visit")
        takes = [
            (file.parent.name, Upload.received(file.read_bytes(), file.name, {})) for file in files
        ]
        self.teach(condition, takes)

    def forget(self, take: object) -> None:
        """Move a take, named as in `overview`, to the folder `removed`."""
        with self._lock:
            file = next((one.file for one in self._filed() if self._name_of(one) == take), None)
            if file is None:
                raise InputError("there is no such take")
            target = self.folder / "removed" / new_stamp() / file.relative_to(self._taught)
            target.parent.mkdir(parents=True)
            file.rename(target)
            self._examples = self._model = None

    def add_to_visit(self, visit: str, position: object, upload: Upload) -> None:
        upload.keep_in(self.history.folder_of(visit) / self.position_named(position))

    def diagnose(self, visit: str) -> dict[str, Any]:
        folder = self.history.folder_of(visit)
        if not folder.is_dir():
            raise InputError("nothing was captured on this visit")
        capture = replace(read_capture(folder), source="this visit")
        with self._lock:
            return self.history.keep(visit, self._fitted().predict(capture))

    def overview(self) -> dict[str, Any]:
        """What the machine's screen shows. A bad example is named there, and can be removed."""
        with self._lock:
            takes = [
                {
                    "condition": one.condition,
                    "position": one.position,
                    "modality": modality_of(one.file),
                    "take": self._name_of(one),
                }
                for one in self._filed()
            ]
            try:
                planned = self._planned() if takes else {"plan": [], "notes": []}
            except UnshakenError as error:
                planned = {"plan": [], "notes": [str(error)]}
            return {"name": self.name, "floor": self.floor, "takes": takes} | planned

    def _planned(self) -> dict[str, Any]:
        model = self._fitted()
        if len(model.conditions) == 1:
            return {"plan": [view._asdict() for view in model.views], "notes": model.notes}
        plan = plan_of(model)
        return {"plan": [view._asdict() for view in plan.chosen], "notes": plan.notes}

    def _fitted(self) -> Model:
        if self._model is None:
            if not self._loaded():
                raise InputError("teach this machine a condition first")
            self._model = Model.fit(self._loaded())
        return self._model

    def _loaded(self) -> list[Example]:
        if self._examples is None:
            self._examples = [
                Example(one.condition, one.position, read_take(one.file)) for one in self._filed()
            ]
        return self._examples

    def _filed(self) -> list[Filed]:
        return filed(self._taught, take_files(self._taught))

    def _name_of(self, take: Filed) -> str:
        return take.file.relative_to(self._taught).as_posix()
