"""The options that several `faults` commands share."""

from typing import TYPE_CHECKING, Any

import click

from unshaken.cli.options import seed_option, stacked

if TYPE_CHECKING:
    from unshaken.core.recording import Recording

PAPER = "a cascade of SVMs on windows of ten samples"

# The options that say what to plant. `planting` turns them into the library's.
planting_options = stacked(
    click.option(
        "--sensors",
        metavar="PATTERN,...",
        multiple=True,
        help="Plant faults in these channels only.  [default: all analogue sensors]",
    ),
    click.option(
        "--kinds",
        metavar="KIND,...",
        multiple=True,
        help="Of drift, hard_over, erratic, spike, stuck, offset, gain, clipping and dropout.  "
        "[default: all]",
    ),
    click.option(
        "--size",
        type=click.FloatRange(0, 1, min_open=True),
        metavar="SHARE",
        default=0.2,
        show_default=True,
        help="The error, as a share of the sensor's range.",
    ),
    click.option(
        "--at-once",
        type=click.IntRange(1),
        metavar="N",
        default=1,
        show_default=True,
        help="How many sensors fail together.",
    ),
    click.option(
        "--pause",
        "pause_s",
        type=float,
        metavar="S",
        help="The usual time between faults.  [default: 150 updates, at least 15 s]",
    ),
    seed_option,
)


def planting(logs: "list[Recording]", given: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments that `inject` and `Plan` share."""
    from unshaken.core.recording import name_matches
    from unshaken.faults.injection import INJECTABLE_KINDS

    names = dict.fromkeys(name for log in logs for name in log.names)
    sensors: list[str] = []
    for text in given["sensors"]:
        for pattern in [text] if text in names else _listed(text):
            matching = [name for name in names if name_matches(name, pattern)]
            sensors += matching or [logs[0][pattern].name]
    kinds = [kind.lower().replace("-", "_") for text in given["kinds"] for kind in _listed(text)]
    return given | {"sensors": list(dict.fromkeys(sensors)), "kinds": kinds or INJECTABLE_KINDS}


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
