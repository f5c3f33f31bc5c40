"""Gaps and disorder in a clock, and readings that are missing."""

from unshaken.faults.continuity.watch import Continuity

__all__ = ["Continuity"]
