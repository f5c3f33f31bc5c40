"""An evaluation of fault detection in words and tables, for the terminal and as a page."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath

from unshaken.core.files import PathLike
from unshaken.core.wording import counted, duration, number
from unshaken.faults.evaluation.scores import Evaluation, FaultScore, ForecastScore, RepairScore
from unshaken.report.page import write_page
from unshaken.report.sentences import Tone, kind_name, listing, stretch
from unshaken.report.tables import Table

_GOOD_F1, _FAIR_F1 = 0.9, 0.7
_ALARMS_SHOWN = 10


def write_fault_evaluation_page(
    result: Evaluation, path: PathLike, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Write the evaluation as one self-contained page."""
    write_page(
        path,
        "fault_evaluation.html",
        inputs=[*inputs, *result.sources],
        result=result,
        logs=listing([PurePath(source).name for source in result.sources]),
        tone=_tone(result.overall.f1),
        headline=headline(result),
        figures=figures(result),
        tables=list(tables(result)),
    )


def headline(result: Evaluation) -> str:
    score = result.overall
    return (
        f"Found {score.found:,} of {counted(score.events, 'fault')}, "
        f"with {counted(score.false_alarms, 'false alarm')}"
    )


def figures(result: Evaluation) -> list[tuple[str, str]]:
    score, rate = result.overall, result.false_alarms_per_hour
    return [
        ("F1", _share(score.f1)),
        ("precision", _share(score.precision)),
        ("recall", _share(score.recall)),
        ("right kind", _share(score.right_kind)),
        ("median delay", _delay(score.median_delay_s)),
        ("false alarms per hour", "-" if rate is None else number(rate, 2)),
    ]


def tables(result: Evaluation) -> Iterator[Table]:
    if result.by_kind:
        yield _scores("kind", {kind_name(kind): s for kind, s in result.by_kind.items()})
        yield _scores("sensor", result.by_sensor)
        yield _confusion(result.confusion)
    if result.forecasts:
        yield _forecasts(result.forecasts)
    if result.repair:
        yield _repair(result.repair)
    if result.alarms:
        yield _alarms(result)


def _tone(f1: float | None) -> Tone:
    if f1 is None:
        return "unknown"
    return "good" if f1 >= _GOOD_F1 else "warn" if f1 >= _FAIR_F1 else "bad"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _delay(seconds: float | None) -> str:
    return "-" if seconds is None else duration(seconds) if seconds else "0 s"


def _scores(subject: str, scores: Mapping[str, FaultScore]) -> Table:
    header = (subject, "faults", "found", "false alarms", "F1", "right kind", "median delay")
    rows = [
        [
            name,
            *(f"{count:,}" for count in (score.events, score.found, score.false_alarms)),
            _share(score.f1),
            _share(score.right_kind),
            _delay(score.median_delay_s),
        ]
        for name, score in scores.items()
    ]
    return Table(f"By {subject}", header, rows)


def _confusion(confusion: Mapping[str, Mapping[str, int]]) -> Table:
    reported = next(iter(confusion.values()))
    return Table(
        "What each kind was reported as",
        ["truth", *map(kind_name, reported)],
        [
            [kind_name(true), *(f"{count:,}" if count else "·" for count in row.values())]
            for true, row in confusion.items()
        ],
        "A row's faults are spread over what the detector called them.",
        shades=[
            [(count if said == true else -count) / sum(row.values()) for said, count in row.items()]
            for true, row in confusion.items()
        ],
    )


def _forecasts(score: ForecastScore) -> Table:
    rows = [
        *((f"accuracy, {kind}", accuracy) for kind, accuracy in score.accuracy.items()),
        ("the worn sensor got a forecast", score.made),
        ("its 80% interval held the truth", score.coverage),
        ("a sound sensor got one too", score.wrong_sensor),
        ("the same log got one when healthy", score.when_healthy),
    ]
    return Table(
        "Forecasts",
        (f"over {counted(score.trials, 'trial')}", "share"),
        [[label, _share(value)] for label, value in rows],
        "Each log stops before its sensor fails. Accuracy is one less the miss as a share of the "
        "time from the onset of wear to failure, and 0 without a forecast.",
    )


def _repair(score: RepairScore) -> Table:
    def fold(cut: float | None) -> str:
        return "-" if cut is None else f"{number(cut, 2)} times"

    rows = [
        ["error cut, over all faults", fold(score.error_cut)],
        ["error cut, over those found", fold(score.error_cut_when_found)],
        ["share of a fault left empty", _share(score.share_left_empty)],
    ]
    note = "The mean absolute error before repair over that after it, where repair left a value."
    return Table("Repair", ("during planted faults", "result"), rows, note)


def _alarms(result: Evaluation) -> Table:
    longest = sorted(result.alarms, key=lambda alarm: alarm.start_s - alarm.end_s)[:_ALARMS_SHOWN]
    some = f" (the longest {len(longest)} of {len(result.alarms):,})"
    return Table(
        f"False alarms in the logs as given{some if len(longest) < len(result.alarms) else ''}",
        ("log", "sensor", "kind", "when"),
        [
            [
                PurePath(alarm.source).name,
                alarm.channel,
                kind_name(alarm.kind),
                stretch(alarm.start_s, alarm.end_s, lambda _: None),
            ]
            for alarm in longest
        ],
        "Look at these: some may be real defects that nobody knew of.",
        text_columns=4,
    )
