"""Learning a machine's sensors, and judging a recording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from unshaken.core.errors import InputError, require_choice, require_positive
from unshaken.core.files import PathLike
from unshaken.core.findings import Fault, Findings, Forecast
from unshaken.core.progress import Progress, no_progress
from unshaken.core.recording import Recording
from unshaken.core.wording import number
from unshaken.faults.default.lanes import PACE_RATIO
from unshaken.faults.default.learning import learn, learn_from_itself
from unshaken.faults.default.model import FORMAT_VERSION, FaultModel
from unshaken.faults.monitor import Monitor
from unshaken.faults.results import FaultResult, SensorLimits
from unshaken.faults.screening import exemption
from unshaken.faults.traits import learn_traits
from unshaken.models.file import ModelFile, load_model

if TYPE_CHECKING:
    from unshaken.faults.paper import PaperModel

Model: TypeAlias = "FaultModel | PaperModel"

METHODS = ("default", "paper")
FALSE_ALARMS_PER_HOUR = 0.5


def detect(
    recording: Recording,
    model: "Model | None" = None,
    *,
    limits: Mapping[str, SensorLimits] | None = None,
) -> FaultResult:
    """Find which sensors are faulty, how and when, and which are wearing out.

    Without a `model` from `fit`, what is normal is learned from the recording itself, so only
    what stands out from the rest of it is found. `limits` go by channel name.

    >>> result = detect(unshaken.read("drive.csv"), load("car.model"))
    >>> result.faults.to_polars()
    """
    recording.require_time()
    if model is None:
        return Monitor(learn_from_itself(recording), limits=limits, traces=True).finish(recording)
    if not isinstance(model, FaultModel):
        return model.detect(recording)
    if not any(traits.name in recording for traits in model.sensors):
        learned = ", ".join(repr(traits.name) for traits in model.sensors[:5])
        raise InputError(f"{recording.source}: has none of the model's sensors, such as {learned}")
    strangers = at_other_rates(recording, model)
    usual = recording.with_channels(c for c in recording if c.name not in strangers)
    result = Monitor(model, limits=limits, traces=True).finish(usual)
    if not strangers:
        return result
    rest = detect(recording.with_channels(recording[name] for name in strangers), limits=limits)
    return _together(result, replace(rest, assumptions=tuple(strangers.values())))


def fit(
    recordings: Sequence[Recording],
    *,
    method: str = "default",
    false_alarms_per_hour: float = FALSE_ALARMS_PER_HOUR,
    tune: bool = False,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Model:
    """Learn a machine from healthy logs, which need no labels and may hold a few defects.

    `false_alarms_per_hour` is for all sensors together, and for the default method; `tune` is
    the paper's search for its settings.

    >>> fit([unshaken.read(path) for path in healthy]).save("car.model")
    """
    require_choice("method", method, METHODS)
    require_positive("false_alarms_per_hour", false_alarms_per_hour)
    recordings = [recordings] if isinstance(recordings, Recording) else list(recordings)
    if not recordings:
        raise InputError("give at least one healthy recording to learn from")
    for recording in recordings:
        recording.require_time()
    if method == "paper":
        from unshaken.faults import paper

        return paper.fit(recordings, tune=tune, seed=seed, progress=progress)
    if tune:
        raise InputError("tuning is an option of the paper's method; add --method paper")
    return learn(
        recordings, false_alarms_per_hour=false_alarms_per_hour, seed=seed, progress=progress
    )


def load(path: PathLike) -> Model:
    """Read a model of either method."""
    return load_model(path, _from_file, job="faults", newest_version=FORMAT_VERSION)


def _from_file(file: ModelFile) -> Model:
    if file.settings["method"] == "paper":
        from unshaken.faults.paper import PaperModel

        return PaperModel.from_file(file)
    return FaultModel.from_file(file)


def at_other_rates(recording: Recording, model: FaultModel) -> dict[str, str]:
    """The sensors that the model cannot judge, with a sentence on each."""
    found = {}
    for learned in (traits for traits in model.sensors if traits.name in recording):
        channel = recording[learned.name]
        rate_hz = channel.rate_hz or 0
        if not is_like_pace(rate_hz * learned.step_s) and exemption(channel) is None:
            rate_hz = 1 / learn_traits([channel]).step_s
            if not is_like_pace(rate_hz * learned.step_s):
                found[channel.name] = (
                    f"{channel.name} is logged at {number(rate_hz)} Hz but was learned at "
                    f"{number(1 / learned.step_s)} Hz, so it was judged without the model."
                )
    return found


def is_like_pace(ratio: float) -> bool:
    return 1 / PACE_RATIO < ratio < PACE_RATIO


def _together(first: FaultResult, second: FaultResult) -> FaultResult:
    taken = {review.channel for review in second.sensors}
    clock_faults = {(f.channel, f.kind, f.start_s) for f in first.faults}
    more = (f for f in second.faults if (f.channel, f.kind, f.start_s) not in clock_faults)
    return FaultResult(
        first.source,
        Findings(Fault, sorted([*first.faults, *more], key=lambda fault: fault.start_s)),
        Findings(Forecast, [*first.forecasts, *second.forecasts]),
        first.sensors + second.sensors,
        tuple(entry for entry in first.not_evaluated if entry.channel not in taken),
        first.assumptions + second.assumptions,
    )
