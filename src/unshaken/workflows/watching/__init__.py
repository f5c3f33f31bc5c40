"""`check` for a stream: the same detectors, fed as the samples arrive."""

from unshaken.workflows.watching.background import BackgroundWatch
from unshaken.workflows.watching.news import Alert, News, SensorState
from unshaken.workflows.watching.watch import WARM_UP_S, Watch

__all__ = ["WARM_UP_S", "Alert", "BackgroundWatch", "News", "SensorState", "Watch"]
