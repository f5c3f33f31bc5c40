"""The options that several presence commands share."""

from typing import TYPE_CHECKING, Any

import click

from unshaken.cli.options import Declaration, declared, grouped, stacked

if TYPE_CHECKING:
    from unshaken.presence import PresenceModel


def _number(flag: str, metavar: str, text: str, default: float) -> Declaration:
    return declared(flag, metavar, f"{text}  [default: {default:g}]", type=type(default))


scenario_options = grouped(
    "scenario",
    {
        "hours": _number("--hours", "H", "How long a stretch of use to simulate.", 2.0),
        "busy": _number("--busy", "SHARE", "How much of the time a passage is occupied.", 0.3),
        "walking": _number("--walking", "TIMES", "Walking's variance over desk work's.", 4.0),
        "probes_per_s": _number("--probes", "N", "Readings a second on each link.", 5),
        "channels": _number("--channels", "N", "Radio channels, used in turn.", 1),
        "loss": _number("--loss", "SHARE", "How many of the probes are lost.", 0.05),
    },
)
switching_options = grouped(
    "switching",
    {
        "on_above": _number("--on", "P", "The probability that switches an area on.", 0.7),
        "off_below": _number("--off", "P", "The probability under which it goes off.", 0.3),
        "hold_s": _number("--hold", "S", "How long it must stay under that first.", 10.0),
    },
)
method_options = stacked(
    click.option(
        "--method",
        type=click.Choice(["default", "paper", "mesh"], case_sensitive=False),
        default="default",
        help="`paper` is our reconstruction of its variational Bayes, and `mesh` the "
        "default as the nodes would run it among themselves.",
    ),
    click.option(
        "--mesh-loss", type=float, metavar="SHARE", help="How many of the mesh's messages are lost."
    ),
)


def inference(model: "PresenceModel", method: str, mesh_loss: float | None, seed: int = 0) -> Any:
    """What a tracker takes as its `method`."""
    from unshaken import presence

    if method == "mesh":
        return presence.mesh_of(model, loss=mesh_loss or 0.0, seed=seed)
    if mesh_loss is not None:
        raise click.UsageError("--mesh-loss needs --method mesh")
    return method
