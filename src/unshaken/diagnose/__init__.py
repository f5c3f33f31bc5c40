"""What is wrong with this machine, given one example of each fault, and where to listen?"""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports

if TYPE_CHECKING:
    from unshaken.diagnose.evaluation import Evaluation as Evaluation
    from unshaken.diagnose.evaluation import evaluate as evaluate
    from unshaken.diagnose.fan import simulate_fan as simulate_fan
    from unshaken.diagnose.folders import read_capture as read_capture
    from unshaken.diagnose.folders import read_examples as read_examples
    from unshaken.diagnose.folders import read_take as read_take
    from unshaken.diagnose.methods import Diagnoser as Diagnoser
    from unshaken.diagnose.methods import fit as fit
    from unshaken.diagnose.methods import load as load
    from unshaken.diagnose.methods import load_model as load_model
    from unshaken.diagnose.methods import plan as plan
    from unshaken.diagnose.results import Diagnosis as Diagnosis
    from unshaken.diagnose.results import Evidence as Evidence
    from unshaken.diagnose.results import Plan as Plan
    from unshaken.diagnose.takes import Capture as Capture
    from unshaken.diagnose.takes import Example as Example
    from unshaken.diagnose.takes import Photo as Photo
    from unshaken.diagnose.takes import Sound as Sound

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "evaluation": ["Evaluation", "evaluate"],
        "fan": ["simulate_fan"],
        "folders": ["read_capture", "read_examples", "read_take"],
        "methods": ["Diagnoser", "fit", "load", "load_model", "plan"],
        "results": ["Diagnosis", "Evidence", "Plan"],
        "takes": ["Capture", "Example", "Photo", "Sound"],
    },
)
