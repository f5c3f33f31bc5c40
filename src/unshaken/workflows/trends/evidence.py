"""A trend in words."""

from collections.abc import Sequence

from unshaken.core.arrays import FloatArray
from unshaken.core.wording import amount, counted
from unshaken.workflows.trends.blame import Account
from unshaken.workflows.trends.history import History
from unshaken.workflows.trends.results import Step

# A smaller chance lies outside an 80% interval.
_UNCLEAR = 0.1


def evidence(history: History, account: Account, steps: Sequence[Step], numbers: FloatArray) -> str:
    """What was compared and what it showed. `numbers` are those of the drives compared."""
    witness, course = account.witness, account.course
    sensor = history.sensors[witness.sensor]
    helpers = ", ".join(history.sensors[helper].name for helper in witness.leans_on)
    subject = {
        "model": "Against the model's virtual sensor, its reading",
        "neighbours": f"Against {helpers}, its reading",
        "gain": f"Against {helpers}, its reading at full scale",
        "rest": "The lowest value, at which it rests,",
        "centre": "The value that it centres on",
    }[witness.reference]
    scatter = amount(course.scatter * sensor.limit, sensor.unit, 2)
    if course.onset is not None:
        grown = amount(abs(course.grown) * sensor.limit, sensor.unit, 2)
        over = counted(int(numbers[-1] - numbers[course.onset]), "drive")
        change = f"has {'risen' if course.grown > 0 else 'fallen'} by {grown} over the last {over}"
    elif steps:
        size = amount(steps[-1].size, sensor.unit, 2)
        change = f"stepped by {size}, as if it was replaced, recalibrated or knocked"
    elif account.is_explained:
        change = "moves, but with the season or the route"
    else:
        change = "shows no drift"
    sentences = [f"{subject} {change}; drives scatter by {scatter}."]
    if course.onset is not None and _UNCLEAR < account.nature.chance_of_gain < 1 - _UNCLEAR:
        sentences.append("The interval allows for a drift of offset and for one of gain.")
    if course.onset is not None and account.nature.is_gain and witness.reference != "gain":
        sentences.append("It seems to grow with the reading, so it is given at full scale.")
    if not account.sees_gain:
        sentences.append("A drift of its gain may not show.")
    if account.rivals:
        rivals = " or ".join(history.sensors[rival].name for rival in account.rivals)
        sentences.append(f"A change in {rivals} would look the same.")
    if course.changes and witness.reference in ("rest", "centre"):
        sentences.append("The quantity itself may have changed.")
    return " ".join(sentences)
