"""The labels of a calibration walk, made by tapping the room that one is in."""

import math
import threading
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from unshaken.core.errors import InputError, UnshakenError
from unshaken.live.appending import Complain
from unshaken.presence.files import write_tables
from unshaken.presence.labels import Label
from unshaken.presence.site import EMPTY, Site

# The label in progress is saved this often, so that a kill loses little of it.
_SAVE_EVERY_S = 5.0


class Walk:
    """Labels go by the time of the latest radio reading, so a phone's clock does not matter."""

    def __init__(self, site: Site, path: Path, complain: Complain) -> None:
        self._complain = complain
        self.path, self._choices = path, (*site.area_names, EMPTY)
        self._lock = threading.Lock()
        self._labels: list[Label] = []
        self._is_open = False
        self._now_s, self._saved_s = math.nan, -math.inf

    def reach(self, time_s: float) -> None:
        with self._lock:
            self._now_s = max(time_s, self._now_s)
            if self._is_open:
                self._labels[-1] = self._labels[-1]._replace(end_s=self._now_s)
                if self._now_s - self._saved_s >= _SAVE_EVERY_S:
                    self._save_or_complain()

    def finish(self) -> None:
        with self._lock:
            self._save_or_complain()

    def enter(self, area: object) -> None:
        """End the label in progress and, unless `area` is None, begin another."""
        if area is not None and area not in self._choices:
            raise InputError(f"{area!r} is neither `{EMPTY}` nor an area of the site")
        if area is not None and math.isnan(self._now_s):
            raise InputError("no radio reading has arrived yet, so there is nothing to label")
        with self._lock:
            self._labels = [label for label in self._labels if label.end_s > label.start_s]
            self._is_open = area is not None
            if area is not None:
                self._labels.append(Label(self._now_s, self._now_s, str(area)))
            self._save()

    def undo(self) -> None:
        """Forget the last label."""
        with self._lock:
            self._labels, self._is_open = self._labels[:-1], False
            self._save()

    def progress(self) -> dict[str, Any]:
        """Where the walker is now, and the seconds labelled so far in each area."""
        with self._lock:
            seconds: Counter[str] = Counter()
            for label in self._labels:
                seconds[label.area] += round(label.end_s - label.start_s)
            return {
                "current": self._labels[-1].area if self._is_open else None,
                "last": self._labels[-1].area if self._labels else None,
                "seconds": [(area, seconds[area]) for area in self._choices],
                "file": self.path.name,
            }

    def _save_or_complain(self) -> None:
        try:
            self._save()
        except UnshakenError as error:
            self._complain(str(error))

    def _save(self) -> None:
        self._saved_s = self._now_s
        if self._labels:
            write_tables(
                {self.path: pl.DataFrame(self._labels, schema=Label._fields, orient="row")}
            )
        else:
            self.path.unlink(missing_ok=True)
