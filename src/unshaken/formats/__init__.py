"""Reading the files that engineers have, and writing a few of them back."""

from typing import TYPE_CHECKING

from unshaken.core.lazy import lazy_exports

if TYPE_CHECKING:
    from unshaken.formats.folders import find_recordings as find_recordings
    from unshaken.formats.folders import is_recording_folder as is_recording_folder
    from unshaken.formats.memory import from_array as from_array
    from unshaken.formats.memory import from_frame as from_frame
    from unshaken.formats.named.records import read_records as read_records
    from unshaken.formats.named.typed import read_table as read_table
    from unshaken.formats.named.typed import read_toml as read_toml
    from unshaken.formats.reading import read as read
    from unshaken.formats.writing import require_writable as require_writable
    from unshaken.formats.writing import write as write
    from unshaken.formats.writing import write_blocks as write_blocks

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "folders": ["find_recordings", "is_recording_folder"],
        "memory": ["from_array", "from_frame"],
        "reading": ["read"],
        "named.records": ["read_records"],
        "named.typed": ["read_table", "read_toml"],
        "writing": ["require_writable", "write", "write_blocks"],
    },
)
