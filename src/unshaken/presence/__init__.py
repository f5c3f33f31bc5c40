"""Which rooms are occupied, judging by the radio links between the lamps?"""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports

if TYPE_CHECKING:
    from unshaken.presence.files import read_labels as read_labels
    from unshaken.presence.files import read_log as read_log
    from unshaken.presence.files import read_priors as read_priors
    from unshaken.presence.files import read_site as read_site
    from unshaken.presence.labels import Label as Label
    from unshaken.presence.learning.fitting import learn as learn
    from unshaken.presence.model import PresenceModel as PresenceModel
    from unshaken.presence.model import load as load
    from unshaken.presence.priors import best_dirichlet as best_dirichlet
    from unshaken.presence.priors import best_priors as best_priors
    from unshaken.presence.rates import Priors as Priors
    from unshaken.presence.scores import Scores as Scores
    from unshaken.presence.scores import score as score
    from unshaken.presence.simulation import Scenario as Scenario
    from unshaken.presence.simulation import office_floor as office_floor
    from unshaken.presence.simulation import simulate as simulate
    from unshaken.presence.site import Area as Area
    from unshaken.presence.site import Site as Site
    from unshaken.presence.steps import Steps as Steps
    from unshaken.presence.switching import Switching as Switching
    from unshaken.presence.tracker import Tracker as Tracker
    from unshaken.presence.tracker import mesh_of as mesh_of

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "files": ["read_labels", "read_log", "read_priors", "read_site"],
        "labels": ["Label"],
        "learning.fitting": ["learn"],
        "model": ["PresenceModel", "load"],
        "priors": ["best_dirichlet", "best_priors"],
        "rates": ["Priors"],
        "scores": ["Scores", "score"],
        "simulation": ["Scenario", "office_floor", "simulate"],
        "site": ["Area", "Site"],
        "steps": ["Steps"],
        "switching": ["Switching"],
        "tracker": ["Tracker", "mesh_of"],
    },
)
