"""A file's own names and text, as they appear in messages and results."""

import re
from collections import Counter
from collections.abc import Iterable

_NAMES_SHOWN = 6


def listed(names: Iterable[str]) -> str:
    """The first few names, quoted, and how many more there are."""
    every = list(names)
    shown = ", ".join(repr(name[:60]) for name in every[:_NAMES_SHOWN])
    more = len(every) - _NAMES_SHOWN
    return f"{shown} and {more:,} more" if more > 0 else shown


def quoted(text: str) -> str:
    """The start of a file's own text for a warning, without decimals: they may be a position."""
    return repr(re.sub(r"(?<=\d[.,])\d{2,}|\d{4,}", "…", text[:40]))


def unused(name: str, taken: Counter[str]) -> str:
    """`name`, or `name #2` and so on if it is taken. The result is noted in `taken`."""
    chosen = name
    while taken[chosen]:
        taken[name] += 1
        chosen = f"{name} #{taken[name]}"
    taken[chosen] += 1
    return chosen
