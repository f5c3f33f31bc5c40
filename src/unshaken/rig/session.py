"""One test on the rig: its plan, and the folder in which it resumes."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from unshaken.core.errors import InputError, require_positive
from unshaken.core.files import PathLike, atomic_write, write_text
from unshaken.core.wording import amount, counted
from unshaken.imaging.images import Image, encode_image
from unshaken.rig.captured import CapturedFrames, Step
from unshaken.rig.registration import Alignment, check_alignment, register
from unshaken.rig.shaker import DRIVE_RATE_HZ, write_drive
from unshaken.rig.sightings import Sighting, sightings
from unshaken.rig.slides import MOST_SCENES
from unshaken.vision.labels.dataset import Dataset
from unshaken.vision.physics.camera import Camera
from unshaken.vision.studies.results import Study
from unshaken.vision.studies.running import study

_FORMAT_VERSION = 1
# Scenes go missing where the blur is worst, so many missing would flatter the detector.
_LEAST_SHARE_CAPTURED = 0.9
_DRIVE_PEAK = 0.9
_SHORTEST_DRIVE_S, _LONGEST_DRIVE_S = 30, 600


@dataclass(frozen=True)
class Plan:
    """Several amplitudes (mm, peak to peak) at one frequency, or several frequencies at one."""

    amplitudes_mm: Sequence[float]
    frequencies_hz: Sequence[float]

    @property
    def sweeps_frequency(self) -> bool:
        return len(set(self.frequencies_hz)) > 1

    def steps(self) -> list[Step]:
        """At rest first, then by rising level."""
        sizes, pitches = (sorted(set(v) - {0}) for v in (self.amplitudes_mm, self.frequencies_hz))
        if min(len(sizes), len(pitches)) != 1:
            raise InputError("give amplitudes at one frequency, or frequencies at one amplitude")
        require_positive("an amplitude", sizes[0])
        if not 0 < pitches[0] <= pitches[-1] <= DRIVE_RATE_HZ / 4:
            raise InputError(f"frequencies must lie between 0 and {DRIVE_RATE_HZ // 4:,} Hz")
        return [Step(0.0, 0.0), *(Step(float(a), float(f)) for a in sizes for f in pitches)]


@dataclass
class _State:
    """What `rig.json` holds. `scenes` is a digest of the images, in their order."""

    scenes: str
    format_version: int = _FORMAT_VERSION
    alignment: dict[str, float] | None = None
    finished: list[str] = field(default_factory=list)
    true_mm: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A damaged file fails here, and not after the next level has been filmed."""
        if self.alignment:
            Alignment(**{name: float(value) for name, value in self.alignment.items()})
        self.finished = [str(name) for name in self.finished]
        self.true_mm = {name: float(mm) for name, mm in self.true_mm.items()}


class Rig:
    """Everything is on disk as soon as it is known, so a new `Rig` carries on where one stopped.

    >>> rig = Rig("rig-folder", dataset, Plan([0.5, 1, 2], [100]))
    >>> for step, video in zip(rig.steps, videos):
    ...     rig.capture(step, frames_of(video))
    ...     rig.set_true_amplitude(step, step.amplitude_mm)
    >>> rig.study("model.onnx").limit
    """

    def __init__(self, folder: PathLike, dataset: Dataset, plan: Plan) -> None:
        if len(dataset.scenes) > MOST_SCENES:
            raise InputError(f"the markers tell at most {MOST_SCENES:,} scenes apart; use fewer")
        self.folder, self.dataset, self.plan, self.steps = Path(folder), dataset, plan, plan.steps()
        self._state = self._load()

    @property
    def alignment(self) -> Alignment | None:
        return Alignment(**self._state.alignment) if self._state.alignment else None

    def write_drives(self, seconds: float) -> dict[Step, Path]:
        """A WAV for each step. They are in proportion to acceleration, as a shaker's input is."""
        force = {step: step.amplitude_mm * step.frequency_hz**2 for step in self.steps[1:]}
        paths = {step: self.folder / "drive" / f"{step.name}.wav" for step in force}
        length_s = min(max(seconds, _SHORTEST_DRIVE_S), _LONGEST_DRIVE_S)
        for step, path in paths.items():
            peak = _DRIVE_PEAK * force[step] / max(force.values())
            write_drive(path, step.frequency_hz, peak, length_s)
        return paths

    def is_captured(self, step: Step) -> bool:
        return step.name in self._state.finished

    def missing(self, step: Step) -> list[int]:
        """The scenes of which `step` has no picture yet."""
        numbers = range(len(self.dataset.scenes))
        return [number for number in numbers if not step.picture(self.folder, number).is_file()]

    def capture(
        self,
        step: Step,
        frames: Iterable[Image],
        *,
        patience_s: float = math.inf,
        on_missing: Callable[[list[int]], None] = lambda missing: None,
    ) -> None:
        """Keep one frame of each scene, until none is missing or none came for `patience_s`."""
        if not (step.at_rest or self.is_captured(self.steps[0])):
            raise InputError("capture the scenes at rest first, so that the alignment is checked")
        missing, last_s = self.missing(step), time.monotonic()
        on_missing(missing.copy())
        for sighting in sightings(frames) if missing else ():
            if sighting and sighting.number in missing:
                self._keep(step, sighting)
                missing.remove(sighting.number)
                on_missing(missing.copy())
                last_s = time.monotonic()
            if not missing or time.monotonic() - last_s > patience_s:
                break
        scenes = len(self.dataset.scenes)
        if scenes - len(missing) < _LEAST_SHARE_CAPTURED * scenes:
            raise InputError(
                f"{step.label}: only {scenes - len(missing)} of {scenes} scenes were recognised. "
                "The camera must see all four markers, and too much blur hides them. "
                "Run again to add the rest, or leave this level out"
            )
        self._state.finished = sorted({*self._state.finished, step.name})
        self._save()

    def true_amplitude(self, step: Step) -> float | None:
        return 0.0 if step.at_rest else self._state.true_mm.get(step.name)

    def set_true_amplitude(self, step: Step, peak_to_peak_mm: float) -> None:
        if not step.at_rest:
            require_positive("the true amplitude", peak_to_peak_mm)
            self._state.true_mm[step.name] = float(peak_to_peak_mm)
            self._save()

    def study(self, *detectors: Any, camera: Camera | None = None, **settings: Any) -> Study:
        """`vision.study` on the frames, at the true levels. `camera` adds the blur in pixels."""
        true_mm = {}
        for step in self.steps:
            amplitude_mm = self.true_amplitude(step)
            if amplitude_mm is None or not self.is_captured(step):
                raise InputError(f"{step.label} lacks its frames or its true amplitude")
            true_mm[step] = amplitude_mm
        lost = {number for step in self.steps for number in self.missing(step)}
        kept = [number for number in range(len(self.dataset.scenes)) if number not in lost]
        frames = CapturedFrames(
            self.folder, self.dataset, true_mm, self.plan.sweeps_frequency, camera
        )
        result = study(
            self.dataset.subset(kept), *detectors, sweep=frames, levels=frames.levels, **settings
        )
        notes = [f"Left out {counted(len(lost), 'scene')} not seen at every level."] if lost else []
        if self.plan.sweeps_frequency:
            sizes = ", ".join(amount(true_mm[step], "mm") for step in self.steps[1:])
            notes.append(f"The true amplitudes were {sizes}.")
        return result.with_notes(notes)

    def _keep(self, step: Step, sighting: Sighting) -> None:
        scene = self.dataset.scenes[sighting.number]
        capture = register(sighting, scene)
        if self._state.alignment is None:
            self._state.alignment = asdict(check_alignment(capture, scene))
            self._save()
        # The picture comes last, because it is what marks the scene as done.
        picture = step.picture(self.folder, sighting.number)
        view = [*capture.seen_at(0.5, 0.5).tolist(), capture.resolution, sighting.frame.shape[1]]
        write_text(picture.with_suffix(".json"), json.dumps(view))
        with atomic_write(picture) as scratch:
            scratch.write_bytes(encode_image(capture.image, "PNG"))

    def _load(self) -> _State:
        scenes = hashlib.sha256("".join(s.digest for s in self.dataset.scenes).encode()).hexdigest()
        path = self.folder / "rig.json"
        if not path.exists():
            return _State(scenes)
        try:
            stored = json.loads(path.read_bytes())
            newer = stored["format_version"] > _FORMAT_VERSION
            state = _State(scenes) if newer else _State(**stored)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise InputError(f"{path} is damaged; start again in a new folder") from error
        if newer:
            raise InputError(f"{path} was written by a newer release; upgrade unshaken")
        if state.scenes != scenes:
            raise InputError(f"{self.folder} holds a test of other images; use a new folder")
        return state

    def _save(self) -> None:
        write_text(self.folder / "rig.json", json.dumps(asdict(self._state), indent=1))
