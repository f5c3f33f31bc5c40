"""Logs and labels as people and gateways save them, with times as seconds or as dates."""

from datetime import datetime

import polars as pl

from unshaken.core.errors import InputError
from unshaken.core.files import PathLike
from unshaken.formats import read_records, read_table
from unshaken.presence.labels import Label

_KEYS = {"time_s": datetime, "tx": str, "rx": str}
_VALUES = {"rssi_dbm": float, "fluctuation": float, "movement": float}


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
