"""The files of this job: sites, priors, logs and labels in, and tables out."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from zipfile import is_zipfile

import polars as pl

from unshaken.core.errors import InputError
from unshaken.core.files import PathLike, atomic_write, spreadsheet_text
from unshaken.formats import read_records, read_table, read_toml
from unshaken.presence.labels import Label
from unshaken.presence.rates import DEFAULT_PRIORS, Priors
from unshaken.presence.site import Site, spelling

_KEYS = {"time_s": datetime, "tx": str, "rx": str}
_VALUES = {"rssi_dbm": float, "fluctuation": float, "movement": float}


def read_site(path: PathLike) -> Site:
    """Read `[nodes]` with `name = [x, y]`, and `[areas.NAME]` with a `kind` and an `outline`."""
    if is_zipfile(path):
        raise InputError(f"{path}: looks like a model, where a site's TOML file is needed")
    return Site.from_dict(read_toml(path), str(path))


def read_priors(path: PathLike) -> Priors:
    """Read what `presence priors` wrote. What the file leaves out keeps its default."""
    laws = {kind: dict(rates) for kind, rates in DEFAULT_PRIORS.laws.items()}
    for name, rates in read_toml(path).items():
        known = next((laws[kind] for kind in laws if kind == spelling(name)), None)
        if known is None or not isinstance(rates, dict):
            raise InputError(
                f"{path}: it has {name!r}; it may have the tables [room] and [passage]"
            )
        for rate, law in rates.items():
            is_pair = isinstance(law, list) and len(law) == 2
            if spelling(rate) not in known or not is_pair or not all(map(_is_positive, law)):
                raise InputError(
                    f"{path}: {name}.{rate} must be one of {', '.join(known)}, "
                    "with two positive numbers"
                )
            known[spelling(rate)] = float(law[0]), float(law[1])
    return Priors(laws)


def read_log(path: PathLike) -> pl.DataFrame:
    """Read `time_s`, `tx`, `rx`, `rssi_dbm` or `fluctuation`, and `channel` if it is there.

    `movement` is another name for `fluctuation`. Dates become seconds since 1970.
    """
    log = read_records(path, _KEYS, {**_VALUES, "channel": str})
    values = [name for name in _VALUES if name in log.columns and log[name].count()]
    if not values:
        raise InputError(f"{path}: no readings; it needs rows with rssi_dbm or fluctuation")
    log = log.drop(name for name in _VALUES if name in log.columns and name not in values)
    return log if "fluctuation" in values else log.rename({"movement": "fluctuation"}, strict=False)


def read_labels(path: PathLike) -> list[Label]:
    """Read `start_s`, `end_s` and `area`. Dates become seconds since 1970."""
    table = read_table(path, {"start_s": datetime, "end_s": datetime, "area": str})
    for line in table.filter(pl.col("area").is_null())["line"]:
        raise InputError(f"{path}: line {line} names no area; write `empty` if nobody was there")
    return [Label(*row) for row in table.select(Label._fields).iter_rows()]


def write_tables(tables: Mapping[Path, pl.DataFrame]) -> None:
    """Write all as CSV, or none. Names stay text when a spreadsheet opens them."""
    with ExitStack() as written:
        for path, table in tables.items():
            safe = table.with_columns(
                names.replace(
                    {name: spreadsheet_text(name) for name in names.drop_nulls().unique()}
                )
                for names in table.select(pl.col(pl.String))
            )
            safe.rename(spreadsheet_text).write_csv(written.enter_context(atomic_write(path)))


def require_csv(path: PathLike) -> None:
    """Refuse a name that promises another format."""
    if Path(path).suffix.lower() not in ("", ".csv", ".txt"):
        raise InputError(f"cannot write {path}: the table is CSV, so end its name with .csv")


def _is_positive(value: object) -> bool:
    return isinstance(value, int | float) and 0 < value < math.inf
