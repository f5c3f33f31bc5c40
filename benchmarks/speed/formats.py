"""`read` beside each format's own library, which is asked for every signal with its times."""

import gzip
import shutil
import struct
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import asammdf
import fastexcel
import numpy as np
import polars as pl
import soundfile

from benchmarks.speed.bench import Bench, Size, duration, sizes
from unshaken import UnshakenWarning, from_array, read
from unshaken.formats import write

PEERS = ("polars", "asammdf", "soundfile", "fastexcel", "xlsxwriter", "npTDMS", "pymatreader")
PEERS += ("pyuff", "pyulog", "rosbags", "python-can", "cantools", "idelib")
CHANNELS, RATE_HZ = 16, 100
DBC = 'VERSION ""\nBU_: E\nBO_ 291 Motion: 8 E\n' + "".join(
    f' SG_ s{n} : {16 * n}|16@1- (0.01,0) [0|0] "g" E\n' for n in range(4)
)
_ONLY_READ = (sys.executable, "-c", "import sys, unshaken; unshaken.read(sys.argv[1])")
# The format, the file, its library, and that library's own way to read it.
Case = tuple[str, Path, str, Callable[[Path], Any]]


def signals(rows: int, count: int = CHANNELS) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    return {f"s{n}": rng.normal(0, 3, rows).round(4) for n in range(count)}


def table(rows: int) -> pl.DataFrame:
    return pl.DataFrame({"time [s]": np.arange(rows) / RATE_HZ, **signals(rows)})


def common_formats(frame: pl.DataFrame, folder: Path) -> Iterator[Case]:
    """The formats that are timed at each size, and whose memory is taken."""
    seconds, values = frame["time [s]"].to_numpy(), frame.drop("time [s]")
    frame.write_csv(path := folder / "log.csv")
    yield "CSV", path, "polars", pl.read_csv
    dates = pl.from_epoch(1_700_000_000_000 + 10 * pl.int_range(len(frame)), "ms").alias("time")
    values.select(dates, pl.all()).write_csv(path)
    yield "CSV, ISO dates", path, "polars", partial(pl.read_csv, try_parse_dates=True)
    frame.write_parquet(path := folder / "log.parquet", compression="lz4")
    yield "Parquet", path, "polars", lambda p: [column.to_numpy() for column in pl.read_parquet(p)]
    with asammdf.MDF() as file:
        file.append([asammdf.Signal(c.to_numpy(), seconds, "g", c.name) for c in values])
        file.save(path := folder / "log.mf4")
    yield "MDF", path, "asammdf", lambda p: asammdf.MDF(p).select(values.columns, copy_master=False)
    with soundfile.SoundFile(path := folder / "log.wav", "w", RATE_HZ, CHANNELS, "PCM_16") as file:
        for part in values.iter_slices():
            file.write(part.to_numpy() / 20)
    yield "WAV", path, "soundfile", soundfile.read


def text_dialects(frame: pl.DataFrame, folder: Path) -> Iterator[Case]:
    german = {"separator": ";", "decimal_comma": True}
    frame.write_csv(path := folder / "log.csv", **german)
    yield "CSV, decimal commas", path, "polars", partial(pl.read_csv, **german)
    frame.write_csv(path)
    with path.open("rb") as plain, gzip.open(packed := folder / "log.csv.gz", "wb", 1) as file:
        shutil.copyfileobj(plain, file)
    yield "CSV, gzipped", packed, "polars", pl.read_csv
    before, after = frame[: len(frame) // 2], frame[len(frame) // 2 :]
    text = f"{before.write_csv()}logger restarted\n{after.write_csv(include_header=False)}"
    (stray := folder / "stray.csv").write_text(text)
    yield "CSV, a stray line", stray, "polars without the line", lambda _: pl.read_csv(path)


def waveforms(folder: Path) -> Iterator[Case]:
    import nptdms
    import pymatreader
    import pyuff
    import scipy.io

    rows = 3600 * RATE_HZ
    values = signals(rows)
    table(10_000).write_excel(path := folder / "log.xlsx")
    yield "xlsx", path, "fastexcel", lambda p: fastexcel.read_excel(p).load_sheet(0).to_polars()
    stereo = np.tile(np.column_stack([values["s0"], values["s1"]]) / 20, (8, 1))
    soundfile.write(path := folder / "log.flac", stereo, 48_000, "PCM_16")
    yield "FLAC", path, "soundfile", soundfile.read
    with nptdms.TdmsWriter(path := folder / "log.tdms") as file:
        for part in np.split(np.arange(rows), 100):
            timing = {"wf_increment": 1 / RATE_HZ}
            file.write_segment(
                [nptdms.ChannelObject("g", n, v[part], timing) for n, v in values.items()]
            )
    yield "TDMS", path, "npTDMS", lambda p: [c[:] for c in nptdms.TdmsFile.read(p)["g"].channels()]
    scipy.io.savemat(path := folder / "log.mat", {"t": np.arange(rows) / RATE_HZ, **values})
    yield "MATLAB", path, "pymatreader", pymatreader.read_mat
    write(from_array([v[:50_000] for v in values.values()], rate_hz=RATE_HZ), folder / "log.uff")
    yield "UFF58", folder / "log.uff", "pyuff", lambda p: pyuff.UFF(str(p)).read_sets()


def messages(folder: Path) -> Iterator[Case]:
    import can
    import cantools
    import pyulog
    from rosbags import highlevel, rosbag2, typesys

    def record(kind: bytes, body: bytes) -> bytes:
        return struct.pack("<Hc", len(body), kind) + body

    head = record(b"F", b"imu:uint64_t timestamp;float[8] s;") + record(b"A", b"\0\0\0imu")
    rows = np.column_stack(list(signals(200_000, 8).values()))
    body = (record(b"D", struct.pack("<HQ8f", 0, 1000 * n + 1, *row)) for n, row in enumerate(rows))
    (path := folder / "log.ulg").write_bytes(
        b"ULog\x01\x12\x35\x01" + bytes(8) + head + b"".join(body)
    )
    yield "ULog", path, "pyulog", lambda p: pyulog.ULog(str(p))

    store = typesys.get_typestore(typesys.Stores.LATEST)
    kind, plugin = "sensor_msgs/msg/Imu", rosbag2.StoragePlugin.MCAP
    imu = store.deserialize_cdr(b"\0\1\0\0" + struct.pack("<3i", 0, 0, 1) + bytes(300), kind)
    with rosbag2.Writer(path := folder / "bag", version=9, storage_plugin=plugin) as bag:
        topic = bag.add_connection("/imu", kind, typestore=store)
        for number in range(1, 30_000):
            imu.header.stamp.sec = number
            bag.write(topic, number * 10**9, store.serialize_cdr(imu, kind))

    def read_bag(path: Path) -> None:
        with highlevel.AnyReader([path]) as reader:
            for connection, _, data in reader.messages():
                reader.deserialize(data, connection.msgtype)

    yield "ROS 2 (MCAP)", path, "rosbags", read_bag

    def read_can(path: Path) -> None:
        database = cantools.database.load_file(folder / "bus.dbc")
        for frame in can.LogReader(path):
            database.decode_message(frame.arbitration_id, frame.data)

    for name, suffix in (("candump", "log"), ("BLF", "blf")):
        with can.Logger(path := folder / f"bus.{suffix}") as log:
            for number, row in enumerate(rows[:50_000]):
                data = (row[:4] * 100).astype("<i2").tobytes()
                log.on_message_received(can.Message(1.7e9 + number / 100, 291, False, data=data))
        yield name, path, "python-can", read_can


def real_files(data: Path) -> Iterator[Case]:
    import idelib

    def read_ide(path: Path) -> None:
        with idelib.importFile(str(path)) as file:
            for channel in file.channels.values():
                channel.getSession().arraySlice()

    for path in sorted(data.glob("formats/ide/*"))[:1]:
        yield "enDAQ IDE", path, "idelib", read_ide


def time_case(bench: Bench, case: Case, size: Size | str, *, command: bool = False) -> None:
    name, path, library, theirs = case
    bench.time(
        name,
        size,
        python=partial(read, path, dbc=bench.scratch / "bus.dbc"),
        command=["info", path] if command else None,
        peers={library: partial(theirs, path)},
    )


def measure(bench: Bench) -> None:
    warnings.simplefilter("ignore", UnshakenWarning)
    (bench.scratch / "bus.dbc").write_text(DBC)
    peaks_mb: dict[str, list[float]] = {}
    every_size = sizes(60, 3600, duration)
    for size in every_size:
        frame, folder = table(size.amount * RATE_HZ), bench.scratch / "logs"
        folder.mkdir()
        for cases in (common_formats,) if size.tenfold else (common_formats, text_dialects):
            for case in cases(frame, folder):
                time_case(bench, case, size, command=case[0] == "CSV")
                peak_mb = bench.run([*_ONLY_READ, case[1]], once=True).peak_mb
                peaks_mb.setdefault(case[0], []).append(peak_mb)
        shutil.rmtree(folder)
    for cases in (waveforms(bench.scratch), messages(bench.scratch), real_files(bench.data)):
        for case in cases:
            files = case[1].iterdir() if case[1].is_dir() else [case[1]]
            time_case(bench, case, f"{sum(file.stat().st_size for file in files) / 1e6:.2g} MB")
    bench.say(f"""The command is `info`. The logs that are given by their length hold {CHANNELS}
        channels at {RATE_HZ} Hz; all files but the IDE recording are generated. Memory is the
        peak of a process that only reads, above that for the one-minute log, over the size of
        the values as float64.""")
    bench.say("""Up to about a second of a 10 h read is system time for fresh memory. It varies
        from run to run on our virtual machine, and shows as growth.""")
    values_mb = [size.amount * RATE_HZ * CHANNELS * 8 / 1e6 for size in every_size[1:]]
    rows = []
    for name, (small, *larger) in peaks_mb.items():
        ratios = [(peak - small) / mb for peak, mb in zip(larger, values_mb, strict=False)]
        rows.append([name, *ratios, *[""] * (len(values_mb) - len(ratios))])
    bench.table(("memory / values", *(size.label for size in every_size[1:])), rows)
