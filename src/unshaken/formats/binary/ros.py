"""ROS 1 bags, ROS 2 bags and bare MCAP or SQLite files, through rosbags."""

from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from unshaken.core.errors import import_extra
from unshaken.core.wording import counted
from unshaken.formats.binary.known_messages import ROS_NOT_SIGNALS
from unshaken.formats.binary.ros_topics import Topic
from unshaken.formats.draft import Draft
from unshaken.formats.ends import first_bytes

_IDL_PART = "=" * 80 + "\n"


def load(path: Path, draft: Draft) -> None:
    typesys = import_extra("rosbags.typesys", purpose="reading ROS bags", install="rosbags")
    reader, is_ros1 = _opened(path, draft)
    with closing(reader):
        store = _types(typesys, reader.connections)
        topics = _topics(reader.connections, store, draft)
        connections = [c for c in reader.connections if (c.topic, c.msgtype) in topics]
        draft.require_room(sum(c.msgcount * topics[c.topic, c.msgtype].width for c in connections))
        decode = store.deserialize_ros1 if is_ros1 else store.deserialize_cdr
        read = _collect(reader, connections, topics, decode, draft) if connections else 0
        promised = sum(connection.msgcount for connection in connections)
    if read < promised:
        draft.warn(f"cut off or damaged: {promised - read:,} of {promised:,} messages are missing")
    for topic in topics.values():
        topic.add_to(draft)


def _opened(path: Path, draft: Draft) -> tuple[Any, bool]:
    """The bag's open reader, and whether it is one of ROS 1."""
    from rosbags import rosbag1, rosbag2
    from rosbags.rosbag2.storage_mcap import McapReader
    from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

    from unshaken.formats.binary import ros_recovery

    start = first_bytes(path, 6) if path.is_file() else b""
    reader: Any
    if start == b"SQLite" or not start:
        reader = Sqlite3Reader(path) if start else rosbag2.Reader(path)
    elif start[1:5] == b"MCAP":
        is_cut = ros_recovery.is_unclosed_mcap(path)
        reader = ros_recovery.UnindexedMcap(path) if is_cut else McapReader(path)
    else:
        reader = rosbag1.Reader(path)
    try:
        reader.open()
    except rosbag1.ReaderError:
        reader = ros_recovery.UnindexedBag(path)
        reader.open()
        if not reader.connections:
            reader.close()
            raise
    if hasattr(reader, "lost"):
        draft.warn(
            f"cut off or damaged before its index; the last {reader.lost:,} bytes, "
            "and whatever was to follow, are missing"
        )
    return reader, isinstance(reader, rosbag1.Reader)


def _types(typesys: Any, connections: list[Any]) -> Any:
    """The bag's own definitions. Older ROS 2 bags carry none, and get the standard ones."""
    defined = {c.msgtype: c.msgdef for c in connections if c.msgdef.format.name != "NONE"}
    if not defined:
        return typesys.get_typestore(typesys.Stores.LATEST)
    store = typesys.get_typestore(typesys.Stores.EMPTY)
    for name, definition in defined.items():
        # A definition that cannot be parsed costs only its own topics.
        with suppress(typesys.TypesysError):
            if definition.format.name == "MSG":
                store.register(typesys.get_types_from_msg(definition.data, name))
                continue
            types = {}
            for part in filter(None, definition.data.split(_IDL_PART)):
                body = part.partition("\n")[2] if part.startswith("IDL: ") else part
                types.update(typesys.get_types_from_idl(body))
            store.register(types)
    return store


def _topics(connections: list[Any], store: Any, draft: Draft) -> dict[tuple[str, str], Topic]:
    topics = {}
    for name, kind in dict.fromkeys((c.topic, c.msgtype) for c in connections):
        if ROS_NOT_SIGNALS.fullmatch(kind.rpartition("/")[2]):
            draft.skip(name, "images, scans, transforms or log messages")
            continue
        try:
            topic = Topic(name, kind, store.fielddefs, draft)
        except KeyError:
            draft.skip(name, "messages whose definition the bag lacks")
            continue
        if topic.width:
            topics[name, kind] = topic
    return topics


def _collect(
    reader: Any,
    connections: list[Any],
    topics: dict[tuple[str, str], Topic],
    decode: Any,
    draft: Draft,
) -> int:
    """Decode the messages, and return how many there were."""
    undecodable: Counter[str] = Counter()
    count = 0
    try:
        for connection, received_ns, data in reader.messages(connections):
            count += 1
            try:
                message = decode(data, connection.msgtype)
            except Exception:  # The generated decoders fail in many ways.
                undecodable[connection.topic] += 1
            else:
                topics[connection.topic, connection.msgtype].append(received_ns, message)
    except Exception as error:
        if not count:
            raise
        draft.warn(f"reading stopped at damage after {counted(count, 'message')} ({error})")
    for name, lost in undecodable.items():
        draft.warn(f"left out {counted(lost, 'message')} of {name} that cannot be decoded")
    return count
