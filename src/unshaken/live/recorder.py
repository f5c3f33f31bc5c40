"""Saving the readings as logs that `faults fit` and `presence learn` take."""

from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from unshaken.core.errors import InputError, UnshakenError
from unshaken.core.files import spreadsheet_text
from unshaken.live.appending import Appender, Complain
from unshaken.live.intake.signals import Samples
from unshaken.live.tally import Tally

_COMPANIONS = ("", "_signals", "_radio", "_labels")


class Recorder:
    """An earlier recording is never touched: `rig.csv` is followed by `rig-2.csv`.

    The file takes radio readings if `of_radio`, or else the kind that comes first. The other
    kind goes beside it, with `_signals` or `_radio` in its name.
    """

    def __init__(self, path: Path, tally: Tally, complain: Complain, *, of_radio: bool) -> None:
        if path.suffix.lower() != ".csv":
            raise InputError(f"cannot record to {path}: the log is CSV, so end its name with .csv")
        numbered = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
        self.path = next(
            p for p in numbered if not any(_beside(p, c).exists() for c in _COMPANIONS)
        )
        self._tally, self._complain = tally, complain
        self._main = Appender(self.path, complain, is_new=True)
        self._files = {"_radio": self._main} if of_radio else {}

    @property
    def labels(self) -> Path:
        return _beside(self.path, "_labels")

    @property
    def written(self) -> list[Path]:
        return [path for end in _COMPANIONS if (path := _beside(self.path, end)).exists()]

    def add_samples(self, tables: list[Samples]) -> None:
        """A row per reading, which suits any mix of rates and channels that appear later."""
        signals = [signal for table in tables for signal in table.signals]
        widths = np.array([len(table.signals) for table in tables])
        which = np.concatenate(
            [
                np.tile(np.arange(first, first + width), len(table.times_s))
                for table, first, width in zip(
                    tables, widths.cumsum() - widths, widths, strict=True
                )
            ]
        )
        units = [signal.unit and spreadsheet_text(signal.unit) for signal in signals]
        columns = {
            "time_s": np.concatenate([t.times_s.repeat(len(t.signals)) for t in tables]),
            "signal": pl.Series([spreadsheet_text(s.name) for s in signals]).gather(which),
            "value": np.concatenate([table.values.ravel() for table in tables]),
            "unit": pl.Series(units, dtype=pl.String).gather(which),
        }
        rows = pl.DataFrame(columns, nan_to_null=True)
        self._write("_signals", rows.sort("time_s", maintain_order=True))

    def add_radio(self, readings: pl.DataFrame) -> None:
        safe = (
            names.replace({name: spreadsheet_text(name) for name in names.drop_nulls().unique()})
            for names in readings.select(pl.col(pl.String))
        )
        self._write("_radio", readings.with_columns(safe))

    def close(self) -> None:
        """A file that got nothing is not left behind."""
        for file in {self._main, *self._files.values()}:
            is_empty = not file.size
            file.close()
            if is_empty:
                file.path.unlink(missing_ok=True)

    def _write(self, kind: str, rows: pl.DataFrame) -> None:
        file = self._files.get(kind) or self._open(kind)
        if not (file and file.append(rows.write_csv(include_header=not file.size).encode())):
            self._tally.add("unrecorded", len(rows))

    def _open(self, kind: str) -> Appender | None:
        try:
            beside = Appender(_beside(self.path, kind), self._complain) if self._files else None
        except UnshakenError as error:
            self._complain(f"{error}; the watch goes on")
            return None
        return self._files.setdefault(kind, beside or self._main)


def _beside(path: Path, ending: str) -> Path:
    return path.with_stem(path.stem + ending)
