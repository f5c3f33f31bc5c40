"""Bags whose recorder never wrote their index, read record by record with rosbags' own parts."""

import io
import os
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from rosbags.rosbag1 import reader as ros1
from rosbags.rosbag2 import storage_mcap as mcap

from unshaken.formats.ends import last_bytes

_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_MCAP_MAGIC = b"\x89MCAP0\r\n"
# Schema, channel, message, chunk and the like; the next code ends an MCAP file's data.
_MCAP_DATA_CODES = range(0x01, 0x0F)


class UnindexedBag(ros1.Reader):
    """A ROS 1 bag up to its last whole message. `lost` is the number of bytes after that."""

    lost = 0

    def open(self) -> None:
        self._file = Path(str(self.path)).open("rb")  # noqa: SIM115
        counts = Counter(header.get_uint32("conn") for header, _ in self._scan())
        self.connections = [c._replace(msgcount=counts[c.id]) for c in self.connections]

    def close(self) -> None:
        self._file.close()

    def messages(self, connections: Collection[Any] = (), *_: Any) -> Any:
        wanted = {connection.id: connection for connection in connections}
        for header, data in self._scan():
            if connection := wanted.get(header.get_uint32("conn")):
                yield connection, header.get_time("time"), data

    def _scan(self) -> Iterator[tuple[ros1.Header, bytes]]:
        self._file.seek(len(_ROS1_MAGIC))
        self._whole = 0
        # Decompressors meet a cut with errors of their own.
        with suppress(ros1.ReaderError, ValueError, RuntimeError, OSError):
            yield from self._records(self._file)
        self.lost = self._file.seek(0, os.SEEK_END) - self._whole

    def _records(self, stream: BinaryIO) -> Iterator[tuple[ros1.Header, bytes]]:
        while stream.read(1):
            start = stream.seek(-1, os.SEEK_CUR)
            header = ros1.Header.read(stream)
            kind, size = header.get_uint8("op"), ros1.read_uint32(stream)
            if kind == ros1.RecordType.CHUNK:
                # An uncompressed chunk's records follow as they are, even if it was never closed.
                if (compression := header.get_string("compression")) != "none":
                    chunk = ros1.decompressors[compression](ros1.read_bytes(stream, size))
                    yield from self._records(io.BytesIO(chunk))
            elif kind == ros1.RecordType.CONNECTION:
                self._add_connection(stream, start)
            elif kind == ros1.RecordType.MSGDATA:
                yield header, ros1.read_bytes(stream, size)
            else:
                ros1.read_bytes(stream, size)
            if stream is self._file:
                self._whole = stream.tell()

    def _add_connection(self, stream: BinaryIO, start: int) -> None:
        stream.seek(start)
        self.bio = stream
        connection = self.read_connection()
        if all(known.id != connection.id for known in self.connections):
            self.connections.append(connection)


class UnindexedMcap(mcap.McapReader):
    """An MCAP file up to its last whole chunk. `lost` is the number of bytes after that."""

    lost = 0

    def _open(self) -> None:
        assert self.bio
        size = self.bio.seek(0, os.SEEK_END)
        self.data_start = self.data_end = self.bio.seek(len(_MCAP_MAGIC))
        while (start := self.bio.read(9)) and start[0] in _MCAP_DATA_CODES:
            end = self.data_end + 9 + int.from_bytes(start[1:], "little")
            if end > size:
                break
            self.data_end = self.bio.seek(end)
        self.lost = size - self.data_end
        self.meta_scan()
        assert self.statistics
        counts = self.statistics.channel_message_counts
        self.connections = [c._replace(msgcount=counts.get(c.id, 0)) for c in self.connections]

    def messages(self, connections: Collection[Any], *_: Any) -> Any:
        return self.messages_scan(connections)


def is_unclosed_mcap(path: Path) -> bool:
    return last_bytes(path, len(_MCAP_MAGIC)) != _MCAP_MAGIC
