"""Learning a machine: well from healthy logs, or quickly from the log under test."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from unshaken.core.errors import InputError
from unshaken.core.progress import Progress
from unshaken.core.recording import Recording
from unshaken.core.threads import one_thread_per_product, thread_map
from unshaken.faults.default import tuning, wear
from unshaken.faults.default.model import FaultModel, LaneModel
from unshaken.faults.default.panel import fold_ticks, gather_lessons, learn_panel
from unshaken.faults.default.segmenter import Segmenter, shipped_segmenter
from unshaken.faults.default.strays import find_strays, without_strays
from unshaken.faults.default.survey import survey
from unshaken.faults.default.virtual_fit import Effort

_QUICK, _QUICK_TICKS = Effort(rows=3000, steps=56, width=24, rate=0.035), 6144
_THOROUGH, _THOROUGH_TICKS = Effort(rows=30_000, steps=1800, width=48), 100_000
# Beyond this many sensors, each gets less of the time and memory.
_FULL_EFFORT_SENSORS = 16
_FEWEST_TICKS = 200
# With nothing healthy to compare with, only what is beyond reasonable doubt is a finding.
_OWN_LOG_THRESHOLD = 6.0


def learn_from_itself(recording: Recording) -> FaultModel:
    """A model of one log, for that log only: each part is predicted from the other parts."""
    found, lanes = survey([recording]), []
    with one_thread_per_product():
        strays = tuple(s for lane in found.lanes for s in find_strays(recording, lane.sensors))
        if strays:
            found = survey([without_strays(recording, strays)])
        for lane in found.lanes:
            lessons = gather_lessons(lane, found.recordings, _QUICK_TICKS)
            length = fold_ticks(sum(len(lesson.stretch) for lesson in lessons))
            norms = (wear.OWN_LOG_NORMS,) * len(lane.sensors)
            panel = learn_panel(lane, lessons, _QUICK, seed=0)
            lanes.append(LaneModel(panel, norms, length, strays))
    # A logger that writes a few times an hour has few chances to raise a false alarm.
    tick_s = min((lane.tick_s for lane in found.lanes), default=1)
    threshold = _OWN_LOG_THRESHOLD - np.clip(np.log10(tick_s), 0, 3) * 0.9
    return FaultModel(tuple(lanes), shipped_segmenter(), float(threshold), found.exempt, {})


def learn(
    recordings: Sequence[Recording], *, false_alarms_per_hour: float, seed: int, progress: Progress
) -> FaultModel:
    progress("Surveying the channels", 0.0)
    found = survey(recordings)
    if not found.lanes:
        raise InputError("none of the channels is an analogue sensor; `unshaken check` says why")
    share = min(_FULL_EFFORT_SENSORS / sum(len(lane.sensors) for lane in found.lanes), 1)
    effort = replace(_THOROUGH, steps=max(int(_THOROUGH.steps * share), 300))
    with one_thread_per_product():
        progress("Learning virtual sensors", 0.05)
        courses = []
        for lane in found.lanes:
            lessons = gather_lessons(lane, found.recordings, int(_THOROUGH_TICKS * share))
            courses.append(tuning.Course(learn_panel(lane, lessons, effort, seed), lessons))
        ticks = [sum(len(lesson.stretch) for lesson in lessons) for _, lessons in courses]
        if max(ticks) < _FEWEST_TICKS:
            raise InputError(f"too little to learn from: give at least {_FEWEST_TICKS} readings")
        progress("Practising on planted faults", 0.4)
        members = tuning.tuned_members(shipped_segmenter(), courses, seed)
        progress("Setting the thresholds", 0.85)
        hearings = [_hear_all(course, members) for course in courses]
        lanes = tuple(map(_lane_model, courses, hearings))

    hours = min(n * c.panel.lane.tick_s for n, c in zip(ticks, courses, strict=True)) / 3600
    scores = np.array([e.score for lane in hearings for heard in lane for e in heard.episodes])
    threshold = tuning.threshold_for(scores, hours, false_alarms_per_hour)
    history = {
        "logs": len(recordings),
        "hours": sum(recording.duration_s for recording in recordings) / 3600,
        "false_alarms_per_hour": false_alarms_per_hour,
        "held_out": {"hours": hours, "alarms": int((scores >= threshold).sum())},
        "dead": {name: [Path(log).name for log in logs] for name, logs in found.dead.items()},
    }
    return FaultModel(lanes, tuning.averaged(members), threshold, found.exempt, history)


def _hear_all(course: tuning.Course, members: list[Segmenter]) -> list[tuning.Hearing]:
    return thread_map(lambda lesson: tuning.hear(course.panel, lesson, members), course.lessons)


def _lane_model(course: tuning.Course, hearings: list[tuning.Hearing]) -> LaneModel:
    def norms(sensor: int) -> wear.Norms:
        return wear.learn_norms([hearing.entries.sums[sensor] for hearing in hearings])

    return LaneModel(course.panel, tuple(thread_map(norms, range(len(course.panel.virtual)))))
