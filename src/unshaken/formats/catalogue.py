"""Which reader takes which file. The first bytes decide before the suffix does."""

import re
from dataclasses import dataclass
from pathlib import PurePath

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
START_BYTES = 2048
# A zip archive, as newer workbooks are, and the container of older ones.
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Format:
    """`module` has a function `load(path, draft)`. `start` matches how such a file begins.

    `takes_time` tells whether `--time` means anything in it.
    """

    name: str
    module: str
    suffixes: str
    start: bytes = rb"(?!)"
    takes_time: bool = False


TEXT = Format(
    "text", "text.delimited", ".csv .tsv .tab .txt .dat .lvm .log .asc .msl .vbo", takes_time=True
)
WORKBOOK = Format(
    "a workbook",
    "text.workbook",
    ".xlsx .xlsm .xlsb .xls .ods",
    WORKBOOK_STARTS[1],
    takes_time=True,
)
ZIP = Format("a zip archive", "", ".zip", rb"PK\x03\x04|PK\x05\x06")
ROS = Format(
    "a ROS bag",
    "binary.ros",
    ".bag .active .mcap .db3",
    rb"#ROSBAG V|\x89MCAP|SQLite format 3\0",
    takes_time=True,
)
CAN = Format(
    "a CAN log",
    "binary.can",
    ".blf .trc",
    rb"LOGG|(.*\n)? *\(\d+\.\d+\) +\S+ +[0-9A-Fa-f]+(#| +\[\d+\])|;\$FILEVERSION"
    rb"|date [^\n]*\n\s*base +(hex|dec)",
)
FORMATS = (
    TEXT,
    WORKBOOK,
    ZIP,
    ROS,
    CAN,
    Format("Parquet", "binary.parquet", ".parquet .pq", rb"PAR1[\x00-\x1f]", takes_time=True),
    Format(
        "audio",
        "binary.audio",
        ".wav .flac .aif .aiff .ogg .mp3 .caf .w64 .rf64",
        rb"(RIFF|RIFX|RF64)....WAVE|fLaC|FORM....AIF|OggS\0|riff\x2e\x91|caff\0|ID3[\x02-\x04]",
    ),
    Format(
        "compressed audio",
        "binary.voice_memo",
        ".m4a .aac .3gp .webm .weba",
        rb"....ftyp|\x1a\x45\xdf\xa3.{0,64}(webm|matroska)",
    ),
    Format("MDF", "binary.mdf", ".mf4 .mdf .mf3", rb"(MDF     |UnFinMF )\d"),
    Format("TDMS", "binary.tdms", ".tdms", rb"TDSm", takes_time=True),
    Format("ULog", "binary.ulog", ".ulg", rb"ULog\x01\x12\x35"),
    Format("MATLAB", "binary.matlab", ".mat", rb"MATLAB \d\.\d MAT-file", takes_time=True),
    Format("UFF", "binary.uff", ".uff .unv .uff58", rb"\s*    -1 *\r?\n +(\d+b? *\r?\n|58b)"),
    Format("enDAQ IDE", "binary.ide", ".ide", rb"\x1a\x45\xdf\xa3.{0,64}mide"),
)
# Files that users try by mistake, and what to do instead.
NEAR_MISSES = {
    ".dbc": "a DBC describes a CAN log; name the log, and give this file with --dbc",
    ".tdms_index": "this is only an index; open the .tdms file beside it",
    ".yaml": "not a log; for a ROS 2 bag, name the folder",
    ".json": "JSON is not read; export the log as CSV",
    ".npy": "load it with NumPy and pass it to unshaken.from_array",
    ".npz": "load it with NumPy and pass it to unshaken.from_array",
    ".pkl": "pickles can run code and are never opened; save the data as Parquet or CSV",
    ".tar": "tar archives are not read; unpack it first",
    ".tgz": "tar archives are not read; unpack it first",
}


def plain_suffix(name: str) -> str:
    """The suffix in lower case, looking past a compressor's: `.csv` for `a.CSV.gz`."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in COMPRESSED_SUFFIXES else path.suffix


def format_by_name(name: str) -> Format | None:
    suffix = plain_suffix(name)
    return next((known for known in FORMATS if suffix in known.suffixes.split()), None)


def format_of(start: bytes, name: str) -> Format:
    """The format of a file that begins with `start`. Loggers name plain text `.xls`, too."""
    by_start = next((known for known in FORMATS if re.match(known.start, start, re.DOTALL)), None)
    by_name = format_by_name(name)
    return by_start or (TEXT if by_name in (WORKBOOK, ZIP) else by_name) or TEXT
