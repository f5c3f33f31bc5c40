"""Time histories in dataset 58 of a Universal File, through pyuff."""

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.errors import import_extra
from unshaken.formats.draft import Draft
from unshaken.formats.ends import last_bytes
from unshaken.formats.tables.vocabulary import seconds_per_unit

_FUNCTION = 58
_UNKNOWN, _TIME_RESPONSE = 0, 1
_TIME_AXIS = 17
_REAL_TYPES = (2, 4)
_DELIMITER = b"    -1"
_DIRECTIONS = ("", "X", "Y", "Z", "RX", "RY", "RZ")
_BINARY_SET = re.compile(rb"    -1 *\r?\n    58b")
_TEXT_SET = re.compile(rb"    -1 *\r?\n +\d+ *\r?\n")


def _pyuff() -> Any:
    return import_extra("pyuff", purpose="UFF", install="pyuff")


def load(path: Path, draft: Draft) -> None:
    draft.require_room(path.stat().st_size, bytes_each=4)
    if last_bytes(path, 256).rstrip(b" \r\n\0\x1a").endswith(_DELIMITER):
        _add_sets(_pyuff().UFF(str(path)), draft)
        return
    # pyuff passes over a set that lacks its closing line without a word, so supply the line.
    draft.warn("cut off inside its last dataset")
    data = path.read_bytes()
    starts = [
        max((s.start() for s in p.finditer(data)), default=-1) for p in (_BINARY_SET, _TEXT_SET)
    ]
    with TemporaryDirectory(prefix="unshaken-") as folder:
        closed = Path(folder, "closed.uff")
        whole = data if starts[0] > starts[1] else data[: data.rfind(b"\n") + 1]
        closed.write_bytes(whole + _DELIMITER + b"\n")
        _add_sets(_pyuff().UFF(str(closed)), draft)


def _add_sets(file: Any, draft: Draft) -> None:
    headers = {}
    for index, kind in enumerate(file.get_set_types()):
        if kind != _FUNCTION:
            draft.skip(f"dataset {kind}", "other datasets")
            continue
        try:
            headers[index] = file.read_sets(index, header_only=True)
        except Exception:  # pyuff raises nothing more specific.
            draft.warn(f"left out dataset number {index + 1}, whose header is damaged")
    titles = Counter(_text(header["id1"]) for header in headers.values())
    for index, header in headers.items():
        name = _name(header, titles)
        if not _is_time_history(header):
            draft.skip(name, "spectra or other functions that are not time signals")
        elif draft.wants(name):
            _add_set(file.read_sets(index), name, draft)


def _text(field: str | None) -> str:
    text = (field or "").strip(" \0")
    return "" if text.upper() == "NONE" else text


def _name(header: dict[str, Any], titles: Counter[str]) -> str:
    """The title, and where it was measured unless the title alone tells the sets apart."""
    title, direction = _text(header["id1"]), header.get("rsp_dir") or 0
    if title and titles[title] == 1:
        return title
    axis = (
        f"{'-' if direction < 0 else '+'}{_DIRECTIONS[abs(direction)]}"
        if 0 < abs(direction) < 7
        else ""
    )
    place = f"{_text(header.get('rsp_ent_name')) or 'node'} {header.get('rsp_node') or 0} {axis}"
    return f"{title} {place}".strip()


def _is_time_history(header: dict[str, Any]) -> bool:
    axis, unit = header["abscissa_spec_data_type"], _text(header.get("abscissa_axis_units_lab"))
    by_time = axis == _TIME_AXIS or bool(seconds_per_unit("", unit))
    is_response = header["func_type"] == _TIME_RESPONSE and unit.lower() != "hz"
    is_real = header["ord_data_type"] in _REAL_TYPES
    return is_real and (is_response or (header["func_type"] == _UNKNOWN and by_time))


def _add_set(dataset: dict[str, Any], name: str, draft: Draft) -> None:
    # The last line of a set may be filled up with zeros.
    values = dataset["data"][: dataset["num_pts"]]
    if len(values) < dataset["num_pts"]:
        draft.warn(f"cut off: {name!r} has {len(values):,} of its {dataset['num_pts']:,} samples")
    tick_s = seconds_per_unit("", _text(dataset.get("abscissa_axis_units_lab"))) or 1.0
    base = None
    if not dataset["abscissa_spacing"]:
        base = draft.timeline.stamped(f"time of {name}", dataset["x"][: len(values)], tick_s)
    elif dataset["abscissa_inc"] > 0:
        rate_hz = 1 / (dataset["abscissa_inc"] * tick_s)
        base = draft.timeline.uniform(
            "time", len(values), rate_hz, dataset["abscissa_min"] * tick_s
        )
    draft.add(name, values, _text(dataset.get("ordinate_axis_units_lab")), base)


def save(channels: list[Channel], path: Path) -> None:
    """Write each evenly sampled channel as one binary dataset 58 of doubles."""
    path.write_bytes(b"")
    file = _pyuff().UFF(str(path))
    for node, channel in enumerate(channels, 1):
        dataset = {
            "type": _FUNCTION,
            "binary": 1,
            "func_type": _TIME_RESPONSE,
            "id1": _field(channel.name, 80),
            **{"rsp_node": node, "rsp_dir": 0, "ref_node": 0, "ref_dir": 0},
            **{"abscissa_spacing": 1, "abscissa_spec_data_type": _TIME_AXIS},
            **{"abscissa_axis_lab": "Time", "abscissa_axis_units_lab": "s"},
            **{"ordinate_spec_data_type": 0, "orddenom_spec_data_type": 0},
            "ordinate_axis_units_lab": _field(channel.unit, 20),
            "x": channel.require_time().at(np.arange(2)),
            "data": channel.values,
        }
        try:
            file.write_sets(dataset, "add")
        except Exception as error:  # pyuff wraps a full disk's error in plain ones.
            raise _first_cause(error) from None


def _first_cause(error: BaseException) -> BaseException:
    wrapped = None if isinstance(error, OSError | KeyboardInterrupt) else error.__context__
    return _first_cause(wrapped) if wrapped else error


def _field(text: str | None, width: int) -> str:
    """Fields have fixed widths, and other programs count them in bytes."""
    plain = (text or "NONE").replace("²", "^2").replace("°", "deg").replace("µ", "u")
    return " ".join(plain.encode("ascii", "replace").decode().split())[:width]
