"""The numbers in one topic's messages, as channels."""

from array import array
from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.names import words
from unshaken.core.timebase import TimeBase
from unshaken.formats.binary import known_messages
from unshaken.formats.draft import Draft
from unshaken.formats.limits import MAX_MEMBERS, MAX_NESTING

_NANOSECOND = 1e-9
_NOT_VALUES = (
    "std_msgs/msg/Header",
    "builtin_interfaces/msg/Time",
    "std_msgs/msg/MultiArrayLayout",
)
_PLACEHOLDER = "structure_needs_at_least_one_member"
# Header stamps further than this from the recorder's clock are on a clock of their own.
_SAME_CLOCK_NS = 60 * 10**9
_MOSTLY = 0.9


class Topic:
    """Collects the wanted fields of each message, without keeping the messages."""

    def __init__(self, name: str, kind: str, definitions: Mapping[str, Any], draft: Draft) -> None:
        self._name, self._kind = name, kind.rpartition("/")[2]
        self._px4_topic = "_".join(words(self._kind)) if kind.startswith("px4_msgs/") else None
        fields = list(self._fields(kind, "", definitions, draft))
        self._flags = {path for path, base, _ in fields if base == "bool"}
        self._scalars = [p for p, _, many in fields if not many and draft.wants(f"{name}.{p}")]
        self._lists: dict[str, list[Any]] = {
            path: [] for path, _, many in fields if many and draft.may_want_from(f"{name}.{path}")
        }
        self.width = len(self._scalars) + len(self._lists)
        own = dict(definitions[kind][1])
        self._has_header = own.get("header", (None, None))[1] == _NOT_VALUES[0]
        stamp = ["header.stamp.sec", "header.stamp.nanosec"] if self._has_header else []
        # With two names or more, attrgetter always gives a tuple.
        paths = (self._scalars * 2 if len(self._scalars) == 1 else self._scalars) + stamp
        self._pick = attrgetter(*paths) if paths else lambda _: ()
        self._list_picks = [(attrgetter(path), rows) for path, rows in self._lists.items()]
        self._received, self._rows = array("q"), array("d")

    def _fields(
        self, kind: str, prefix: str, definitions: Mapping[str, Any], draft: Draft
    ) -> Iterator[tuple[str, str, bool]]:
        """Each numeric field's path and type, and whether it is a list."""
        if prefix.count(".") > MAX_NESTING:
            raise draft.error(f"messages nested deeper than the limit of {MAX_NESTING}")
        for field, (node, detail) in definitions[kind][1]:
            path, many = prefix + field, node.name in ("ARRAY", "SEQUENCE")
            inner, inner_detail = detail[0] if many else (node, detail)
            if inner.name == "NAME" and not many:
                if detail not in _NOT_VALUES:
                    yield from self._fields(detail, f"{path}.", definitions, draft)
            elif inner.name != "BASE" or (many and detail[1] > MAX_MEMBERS):
                draft.skip(f"{self._name}.{path}", "long or nested lists")
            elif "string" in inner_detail[0]:
                draft.skip(f"{self._name}.{path}", "text")
            elif many and "covariance" in field:
                draft.skip(f"{self._name}.{path}", "covariances")
            elif field != _PLACEHOLDER:
                yield path, inner_detail[0], many

    def append(self, received_ns: int, message: Any) -> None:
        self._received.append(received_ns)
        self._rows.extend(self._pick(message))
        for pick, rows in self._list_picks:
            members = pick(message)
            # A copy, because the decoder's array keeps the whole raw message alive.
            rows.append(members.tolist() if len(members) <= MAX_MEMBERS else None)

    def add_to(self, draft: Draft) -> None:
        if not self._received:
            return
        table = np.asarray(self._rows).reshape(
            len(self._received), len(self._rows) // len(self._received)
        )
        base = self._time(table, draft)
        columns = dict(zip(self._scalars, table.T, strict=False))
        for path, rows in self._lists.items():
            if None in rows:
                draft.skip(f"{self._name}.{path}", "long or nested lists")
                continue
            members = {f"{path}[{n}]": column for n, column in enumerate(_padded(rows).T)}
            columns |= {p: c for p, c in members.items() if draft.wants(f"{self._name}.{p}")}
        is_command = known_messages.ROS_COMMAND_TOPIC.search(self._name)
        for path, values in columns.items():
            unit, role = known_messages.look_up(known_messages.ROS, self._kind, path)
            if self._px4_topic:
                unit, role = known_messages.look_up(known_messages.PX4, self._px4_topic, path)
            if unit:
                draft.assume("Units are those of the standard ROS messages; a bag stores none.")
            if role != "position" and (is_command or path in self._flags):
                role = "setpoint" if is_command else "status"
            draft.add(f"{self._name}.{path}", values, unit, base, role)

    def _time(self, table: FloatArray, draft: Draft) -> TimeBase:
        """The header's stamp says when it was measured; the bag's only when it arrived."""
        received = np.asarray(self._received)
        if self._has_header and draft.options.time != "received":
            stamps = table[:, -2].astype(np.int64) * 10**9 + table[:, -1].astype(np.int64)
            advance = np.count_nonzero(np.diff(stamps)) >= _MOSTLY * (len(stamps) - 1)
            if stamps[1:].all() and stamps[-1] and advance:
                draft.assume("Time is each message's header stamp, where it has a usable one.")
                if abs(delay := int(np.median(received - stamps))) > _SAME_CLOCK_NS:
                    stamps += delay
                    draft.assume(f"The stamps of {self._name} were moved onto the bag's clock.")
                return draft.timeline.stamped(f"{self._name}.header.stamp", stamps, _NANOSECOND)
        draft.assume("Messages without a usable stamp have the time at which they were recorded.")
        return draft.timeline.stamped(f"time of {self._name}", received, _NANOSECOND)


def _padded(rows: list[list[float]]) -> FloatArray:
    width = max(map(len, rows))
    return np.array([row + [np.nan] * (width - len(row)) for row in rows], np.float64)
