"""Where are the shocks in a ride, and which shaker signal reproduces it?"""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports

if TYPE_CHECKING:
    from unshaken.shocks import paper as paper
    from unshaken.shocks.detection import detect as detect
    from unshaken.shocks.detector.calibration import calibrate as calibrate
    from unshaken.shocks.detector.stream import ShockStream as ShockStream
    from unshaken.shocks.evaluation import Evaluation as Evaluation
    from unshaken.shocks.evaluation import evaluate as evaluate
    from unshaken.shocks.fitting import fit as fit
    from unshaken.shocks.label_files import read_labels as read_labels
    from unshaken.shocks.model import Model as Model
    from unshaken.shocks.model import ShockModel as ShockModel
    from unshaken.shocks.model import load as load
    from unshaken.shocks.positions import to_geojson as to_geojson
    from unshaken.shocks.profiling.describe import profile as profile
    from unshaken.shocks.profiling.pooling import pool as pool
    from unshaken.shocks.profiling.results import RideProfile as RideProfile
    from unshaken.shocks.results import ShockResult as ShockResult
    from unshaken.shocks.simulation import simulate_ride as simulate_ride
    from unshaken.shocks.standards import STANDARDS as STANDARDS
    from unshaken.shocks.synthesis.limits import ShakerLimitError as ShakerLimitError
    from unshaken.shocks.synthesis.limits import ShakerLimits as ShakerLimits
    from unshaken.shocks.synthesis.make import synthesize as synthesize
    from unshaken.shocks.synthesis.results import ShakerSignal as ShakerSignal

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "detection": ["detect"],
        "detector.calibration": ["calibrate"],
        "detector.stream": ["ShockStream"],
        "fitting": ["fit"],
        "label_files": ["read_labels"],
        "model": ["Model", "ShockModel", "load"],
        "positions": ["to_geojson"],
        "evaluation": ["Evaluation", "evaluate"],
        "profiling.describe": ["profile"],
        "profiling.pooling": ["pool"],
        "profiling.results": ["RideProfile"],
        "standards": ["STANDARDS"],
        "synthesis.limits": ["ShakerLimitError", "ShakerLimits"],
        "synthesis.make": ["synthesize"],
        "synthesis.results": ["ShakerSignal"],
        "results": ["ShockResult"],
        "simulation": ["simulate_ride"],
    },
    submodules=["paper"],
)
