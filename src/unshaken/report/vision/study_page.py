"""A study in words and tables, and the folder that holds its page, table and evidence."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.files import PathLike, write_text
from unshaken.core.wording import amount, counted, number
from unshaken.report.charts import Band, Chart, Series
from unshaken.report.page import write_page
from unshaken.report.tables import Table
from unshaken.report.vision.limits import (
    colour_of,
    figure,
    level_line,
    paths_chart,
    percent,
    reliability_chart,
    span,
    up_to_tested,
    with_interval,
)
from unshaken.vision.reliability.resampled import retained_shares
from unshaken.vision.studies.evidence import STUDY_FILE
from unshaken.vision.studies.results import DetectorResult, Part, Study

_CLASSES_SHOWN = 10


def study_files(folder: PathLike, detectors: int) -> list[Path]:
    """What `write_study` writes: the page, the evidence, and each detector's sample sets."""
    further = (f"sets-{position}.csv" for position in range(2, detectors + 1))
    return [Path(folder, name) for name in ("report.html", STUDY_FILE, "sets.csv", *further)]


def write_study(study: Study, folder: PathLike, *, inputs: Sequence[PathLike] = ()) -> Path:
    """Write the `study_files`, and return the page's path."""
    page, evidence, *tables = study_files(folder, len(study.detectors))
    study.save(evidence, inputs=inputs)
    for table, detector in zip(tables, study.detectors, strict=True):
        write_text(table, study.table(detector.name).write_csv(), inputs=inputs)
    write_study_page(study, page, inputs=inputs)
    return page


def write_study_page(study: Study, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    axis = f"{study.quantity} ({study.unit})"
    curves = {detector.name: detector.curve for detector in study.detectors}
    write_page(
        path,
        "vision_study.html",
        inputs=inputs,
        study=study,
        overview=[reliability_chart(curves, axis, study.criterion), _retained(study, axis)],
        sections=[_section(study, position, axis) for position in range(len(study.detectors))],
        method=[*_method(study), *study.notes],
    )


def headline(study: Study, detector: DetectorResult) -> str:
    limit, criterion = detector.limit, study.criterion
    keeps = (
        f"{detector.name} keeps {percent(criterion.threshold)} of its mAP "
        f"with {percent(criterion.reliability)} reliability"
    )
    known = limit.level_interval, study.unit, criterion
    if limit.level is None:
        return f"{keeps} up to {up_to_tested(limit.tested_to, *known)}"
    return f"{keeps} up to {with_interval(limit.level, *known)}"


def conditions(study: Study) -> str:
    return (
        f"{counted(study.images, 'image')} {number(study.image_width_px, 4)} px wide, "
        f"in sets of {study.set_size:,}; {study.evidence.description}"
    )


def level_table(study: Study, detector: DetectorResult) -> Table:
    columns = {
        f"{study.quantity} ({study.unit})": [number(each.level) for each in detector.levels],
        "blur (px)": [figure(each.blur_px) for each in detector.levels],
        "shift taken out (px)": [
            figure(round(each.displacement_px, 2)) for each in detector.levels
        ],
        "mAP": [f"{each.map:.3f}" for each in detector.levels],
        "kept": [f"{each.retained:.0%}" for each in detector.levels],
        "Fréchet distance": [figure(each.discrepancy) for each in detector.levels],
    }
    telling = {name: cells for name, cells in columns.items() if set(cells) - {"-", "0"}}
    rows = list(zip(*telling.values(), strict=True))
    return Table("Level by level", list(telling), rows, text_columns=0)


def first_to_fail(study: Study, detector: DetectorResult) -> list[str]:
    return [
        f"{kind} that fail first: "
        + ", ".join(f"{part.name} at {figure(part.fails_at, study.unit)}" for part in failing[:3])
        for kind, parts in (("Classes", detector.classes), ("Sizes", detector.sizes))
        if (failing := [part for part in parts if part.fails_at is not None])
    ]


def _section(study: Study, position: int, axis: str) -> dict[str, Any]:
    detector = study.detectors[position]
    limit = detector.limit
    figures = [
        ("mAP at rest", f"{detector.levels[0].map:.3f}"),
        (f"limit in {study.quantity}", figure(limit.level, study.unit)),
        ("limit in blur", figure(detector.limit_blur_px, "px")),
        ("limit in Fréchet distance", figure(limit.discrepancy)),
        ("that distance's interval", span(limit.discrepancy_interval)),
    ]
    levels, distances = study.evidence.levels, study.evidence.discrepancy_of_sets
    charts = [_paths(study, position, np.broadcast_to(levels, distances.shape), axis)]
    if np.isfinite(distances).all():
        charts.append(_paths(study, position, distances, "Fréchet distance"))
    return {
        "name": detector.name,
        "tone": "unknown" if limit.level is None else "good",
        "headline": headline(study, detector),
        "conditions": conditions(study),
        "figures": [(label, value) for label, value in dict(figures).items() if value != "-"],
        "levels": level_table(study, detector),
        "charts": charts,
        "classes": _parts(study, "class", detector.classes[:_CLASSES_SHOWN]),
        "sizes": _parts(study, "size", detector.sizes),
        "scenes": [
            [(shown, b64encode(shown.jpeg).decode(), shown.boxes[position]) for shown in scene]
            for _, scene in groupby(study.examples, lambda shown: shown.scene)
        ],
    }


def _retained(study: Study, axis: str) -> Chart:
    levels, series, bands = study.evidence.levels, [], []
    tail = (1 - study.criterion.confidence) / 2
    for position, scores in enumerate(study.evidence.scores):
        kept, drawn = retained_shares(scores.overall), retained_shares(scores.of_drawn_studies)
        low, high = kept + np.quantile(drawn - drawn.mean(axis=0), [tail, 1 - tail], axis=0)
        series.append(Series(scores.name, levels, kept, "thin", colour_of(position)))
        label = f"{percent(study.criterion.confidence)} band"
        bands.append(Band(label, levels, low, high, colour_of(position)))
    series.append(level_line("threshold", [0, levels[-1]], study.criterion.threshold))
    return Chart("Share of mAP kept", axis, "share kept", series, bands)


def _paths(study: Study, position: int, places: FloatArray, label: str) -> Chart:
    of_sets = study.evidence.scores[position].of_sets
    paths = [
        (str(own), x, 1 - retained_shares(scores))
        for own, (x, scores) in enumerate(zip(places, of_sets, strict=True), 1)
        if scores[0] > 0
    ]
    title = f"Degradation of each set of {round(study.images / len(of_sets)):,} images"
    return paths_chart(title, label, "share of mAP lost", paths, 1 - study.criterion.threshold)


def _parts(study: Study, kind: str, parts: Sequence[Part]) -> Table:
    rows = [
        [
            part.name,
            f"{part.objects:,}",
            f"{part.rated:.3f}",
            "not in range" if part.fails_at is None else amount(part.fails_at, study.unit),
        ]
        for part in parts
    ]
    return Table("What fails first", (kind, "objects", "AP at rest", "fails at"), rows)


def _method(study: Study) -> list[str]:
    on_distances = (
        "Fréchet distances compare the same scenes at rest and shaken. They fall as sets grow, "
        "and are not comparable with published FID values."
    )
    return [
        f"Reliability is the chance that {study.set_size:,} scenes like these keep "
        f"{percent(study.criterion.threshold)} of their own mAP@0.5:0.95 at rest. It comes from "
        "drawing such sets from the images, the same draw at every level.",
        f"The band is what {counted(study.images, 'image')} leave unknown. "
        "Nothing is extrapolated past the highest level.",
        *([on_distances] if np.isfinite(study.evidence.discrepancy).all() else []),
    ]
