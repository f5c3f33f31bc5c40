"""`unshaken shocks fit`: adapt the detector to a vehicle, or to labelled shocks."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.batch import logs_in
from unshaken.cli.options import (
    PATH,
    axis_option,
    check_outputs,
    method_option,
    out_option,
    seed_option,
)
from unshaken.cli.reading import Reader, reading_options
from unshaken.cli.shocks.options import (
    duration_option,
    labels_option,
    paper_options,
    refuse_without_paper,
)

if TYPE_CHECKING:
    from unshaken.shocks.accelerometers import Axis
    from unshaken.shocks.model import Model


@click.command("fit")
@click.argument("files", metavar="[LOG]...", nargs=-1, type=PATH)
@out_option("The model file.", required=True)
@labels_option
@method_option("its classifier, which without files trains on its synthetic ride")
@axis_option
@duration_option("until it has died down")
@paper_options
@seed_option
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...],
    out: Path,
    labels: Path | None,
    method: str,
    axis: "Axis",
    duration_s: float | None,
    read: Reader,
    as_json: bool,
    **paper: Any,
) -> None:
    """Learn a vehicle's vibration from its rides, and from labels what counts as a shock."""
    from unshaken import shocks

    refuse_without_paper(method, paper)
    if not files and (labels or method != "paper"):
        raise click.UsageError("name the rides to learn from")
    logs = logs_in(files)
    check_outputs([out], [*logs, labels])
    recordings = [read(log) for log in logs]
    spans = shocks.read_labels(labels, recordings, duration_s=duration_s) if labels else None
    with terminal.progress() as progress:
        options = {**paper, "progress": progress} if method == "paper" else {}
        model = shocks.fit(
            recordings, spans, method=method, axis=axis, duration_s=duration_s, **options
        )
    model.save(out)
    summary = {"model": out, **_summary(model)}
    terminal.emit(summary, lambda: _show(model), as_json=as_json, written=[out])


def _summary(model: "Model") -> dict[str, Any]:
    from unshaken.core.plain import plain
    from unshaken.shocks.model import ShockModel

    return model.summary if isinstance(model, ShockModel) else {"method": "paper", **plain(model)}


def _show(model: "Model") -> None:
    from unshaken.core.wording import amount, counted, duration, number
    from unshaken.shocks.model import ShockModel

    if isinstance(model, ShockModel):
        own = model.calibration
        terminal.line(
            f"Learned {duration(model.seconds)} of vibration at {number(own.rate_hz, 4)} Hz, "
            f"usually {amount(own.level, own.unit)} RMS."
        )
        if score := model.agreement:
            terminal.line(
                f"On these same rides it finds {score.found:,} of {counted(score.labels, 'label')} "
                f"with {counted(score.false_alarms, 'false alarm')}; "
                "`shocks evaluate` tests it on others."
            )
    else:
        tested = model.validation
        terminal.line(
            f"Trained {model.name} at {number(model.rate_hz, 4)} Hz. Of "
            f"{counted(tested.shocks, 'shock')} kept for validation it finds "
            f"{tested.sensitivity:.0%} at a fall-out of {tested.fall_out:.1%}."
        )
