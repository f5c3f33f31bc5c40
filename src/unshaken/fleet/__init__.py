"""Checking many logs at once, and following each vehicle's sensors across them."""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports

if TYPE_CHECKING:
    from unshaken.fleet.checking import check_fleet as check_fleet
    from unshaken.fleet.results import FleetResult as FleetResult

__getattr__, __dir__, __all__ = lazy_exports(
    __name__, {"checking": ["check_fleet"], "results": ["FleetResult"]}
)
