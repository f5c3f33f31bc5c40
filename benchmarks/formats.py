"""How many real exports are read right, by the values in `DATA/formats/expected.json`.

python -m benchmarks.formats --data DATA
"""

import argparse
import json
import math
import warnings
from pathlib import Path
from typing import Any

from unshaken import InputError, read
from unshaken.formats.summary import summarize
from unshaken.formats.tables.vocabulary import letters


def is_read_right(path: Path, truth: dict[str, Any], folder: Path) -> bool:
    try:
        recording = read(path, dbc=folder / truth["dbc"] if "dbc" in truth else None)
    except InputError:
        return bool(truth.get("refused"))
    found = summarize(recording, positions=True).channels
    return not truth.get("refused") and all(
        any(
            letters(wanted.get("name", "")) in letters(channel.name)
            and (channel.samples, channel.unit)
            == (wanted["samples"], wanted.get("unit", channel.unit))
            and math.isclose(channel.mean or 0, wanted["mean"], rel_tol=1e-5, abs_tol=1e-7)
            and math.isclose(
                channel.rate_hz or 0, wanted.get("rate_hz", channel.rate_hz) or 0, rel_tol=0.03
            )
            for channel in found
        )
        for wanted in truth["channels"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data / "formats"
    warnings.simplefilter("ignore")
    truths = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    right = sum(is_read_right(folder / name, truth, folder) for name, truth in truths.items())
    print(f"Real files read right: {right} of {len(truths)}")


if __name__ == "__main__":
    main()
