"""Can these sensors be trusted? A recording goes in, a verdict comes out."""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports
from unshaken.core.version import __version__ as __version__

if TYPE_CHECKING:
    from unshaken import diagnose as diagnose
    from unshaken import dsp as dsp
    from unshaken import faults as faults
    from unshaken import formats as formats
    from unshaken import live as live
    from unshaken import presence as presence
    from unshaken import report as report
    from unshaken import shocks as shocks
    from unshaken import vision as vision
    from unshaken.core.channel import Channel as Channel
    from unshaken.core.errors import InputError as InputError
    from unshaken.core.errors import UnshakenError as UnshakenError
    from unshaken.core.errors import UnshakenWarning as UnshakenWarning
    from unshaken.core.findings import Fault as Fault
    from unshaken.core.findings import Forecast as Forecast
    from unshaken.core.findings import Shock as Shock
    from unshaken.core.recording import Recording as Recording
    from unshaken.core.timebase import TimeBase as TimeBase
    from unshaken.fleet import FleetResult as FleetResult
    from unshaken.fleet import check_fleet as check_fleet
    from unshaken.formats import from_array as from_array
    from unshaken.formats import from_frame as from_frame
    from unshaken.formats import read as read
    from unshaken.workflows.check import CheckResult as CheckResult
    from unshaken.workflows.check import check as check
    from unshaken.workflows.occupancy import Occupancy as Occupancy
    from unshaken.workflows.occupancy import locate as locate
    from unshaken.workflows.route import ride_of as ride_of
    from unshaken.workflows.route import route as route
    from unshaken.workflows.settings import Settings as Settings
    from unshaken.workflows.watching import Watch as Watch

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "core.channel": ["Channel"],
        "core.errors": ["InputError", "UnshakenError", "UnshakenWarning"],
        "core.findings": ["Fault", "Forecast", "Shock"],
        "core.recording": ["Recording"],
        "core.timebase": ["TimeBase"],
        "fleet": ["FleetResult", "check_fleet"],
        "formats": ["from_array", "from_frame", "read"],
        "workflows.check": ["CheckResult", "check"],
        "workflows.occupancy": ["Occupancy", "locate"],
        "workflows.route": ["ride_of", "route"],
        "workflows.settings": ["Settings"],
        "workflows.watching": ["Watch"],
    },
    submodules=[
        "diagnose",
        "dsp",
        "faults",
        "formats",
        "live",
        "presence",
        "report",
        "shocks",
        "vision",
    ],
)
