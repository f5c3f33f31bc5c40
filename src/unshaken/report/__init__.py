"""Results as self-contained pages, JSON and tables."""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports

if TYPE_CHECKING:
    from unshaken.report.check.folder import write_check as write_check
    from unshaken.report.diagnosis import write_diagnosis_page as write_diagnosis_page
    from unshaken.report.fault_evaluation import (
        write_fault_evaluation_page as write_fault_evaluation_page,
    )
    from unshaken.report.occupancy import write_occupancy_page as write_occupancy_page
    from unshaken.report.shaker.profile_page import write_profile_page as write_profile_page
    from unshaken.report.shaker.signal_file import write_signal as write_signal
    from unshaken.report.shaker.signal_page import write_signal_page as write_signal_page
    from unshaken.report.shock_evaluation import (
        write_shock_evaluation_page as write_shock_evaluation_page,
    )
    from unshaken.report.vision.fit_page import write_fit_page as write_fit_page
    from unshaken.report.vision.route_page import write_route_page as write_route_page
    from unshaken.report.vision.study_page import write_study as write_study

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "check.folder": ["write_check"],
        "diagnosis": ["write_diagnosis_page"],
        "fault_evaluation": ["write_fault_evaluation_page"],
        "occupancy": ["write_occupancy_page"],
        "shaker.profile_page": ["write_profile_page"],
        "shaker.signal_file": ["write_signal"],
        "shaker.signal_page": ["write_signal_page"],
        "shock_evaluation": ["write_shock_evaluation_page"],
        "vision.fit_page": ["write_fit_page"],
        "vision.route_page": ["write_route_page"],
        "vision.study_page": ["write_study"],
    },
)
