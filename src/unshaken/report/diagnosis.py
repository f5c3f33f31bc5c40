"""The page of `diagnose evaluate`."""

from unshaken.core.files import PathLike
from unshaken.diagnose.evaluation import Evaluation
from unshaken.report.page import write_page


def write_diagnosis_page(
    evaluation: Evaluation, path: PathLike, *, title: str = "Diagnosis"
) -> None:
    """Write the confusion matrix and each position's precision and recall."""
    positions = [
        (score.position, score.modality, f"{score.precision:.3f}", f"{score.recall:.3f}")
        for score in sorted(evaluation.positions, key=lambda score: -score.recall)
    ]
    write_page(
        path, "diagnosis_evaluation.html", name=title, result=evaluation, positions=positions
    )
