"""A long text is read block by block. Its twin is the same text sorted out whole."""

import tracemalloc

import numpy as np
import polars as pl
import pytest

from unshaken import read
from unshaken.formats.tables import long
from unshaken.formats.text import blocks, delimited
from unshaken.formats.text.plan import Plan

ROWS = 1200
VALUES = np.random.default_rng(0).normal(size=(ROWS, 2)).round(3)
HEADER = "time,a [°C],b"
DIALECTS = {
    "plain": lambda n, a, b: f"{n / 10},{a},{b}",
    "German": lambda n, a, b: f"{n / 10};{a};{b}".replace(".", ","),
    "aligned": lambda n, a, b: f"{n / 10:8.1f} {a:9.3f} {b:9.3f}",
    "dated": lambda n, a, b: f"2024-03-01T12:{n // 60:02}:{n % 60:02}+02:00,{a},{b}",
    "gappy": lambda n, a, b: f"{n / 10},{'NULL' if n % 7 == 3 else a},{b if n % 5 else ''}\r",
}
SEPARATORS = {"German": ";", "aligned": " "}
# What stands in place of a row, given that row, the header and the separator.
TROUBLES = {
    "nothing": lambda row, header, mark: row,
    "a stray line": lambda row, header, mark: f"logger restarted\n{row}",
    "a comment": lambda row, header, mark: f"\n# lap 2\n{row}",
    "the header": lambda row, header, mark: f"{header}\n{row}",
    "a spoilt cell": lambda row, header, mark: f"{row.rpartition(mark)[0]}{mark}ERR",
    "a spoilt time": lambda row, header, mark: f"??{mark}1{mark}2",
    "a further cell": lambda row, header, mark: f"{row.rstrip()}{mark}7",
    "a unit": lambda row, header, mark: f"{row.rpartition(mark)[0]}{mark}3V",
    "another table": lambda row, header, mark: f"\n{header.replace('b', 'c')}\n{row}",
}


def outcome(recording):
    channels = [
        (c.name, c.unit, np.nan_to_num(c.values, nan=99).tolist(), c.time.seconds.tolist())
        for c in recording
    ]
    return channels, recording.started_at, sorted(recording.warnings), set(recording.assumptions)


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_blocks_give_what_the_whole_text_gives(dialect, trouble, read_text, monkeypatch):
    mark = SEPARATORS.get(dialect, ",")
    header = HEADER.replace(" ", "").replace(",", mark)
    rows = [DIALECTS[dialect](n, *pair) for n, pair in enumerate(VALUES)]
    for place in (700,) if trouble == "another table" else (400, 431, 1000):
        rows[place] = TROUBLES[trouble](rows[place], header, mark)
    text = "\n".join([header, *rows, "End of log"]).encode("cp1252")
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 4000)
    monkeypatch.setattr(blocks, "_PIECES_OF_A_BLOCK", 4)
    monkeypatch.setenv("UNSHAKEN_THREADS", "2")
    with monkeypatch.context() as patch:
        if trouble != "a unit":
            patch.delattr(delimited, "sections")
        in_blocks = read_text(text)
    monkeypatch.setattr(delimited, "read_in_blocks", lambda plan, draft: None)
    assert outcome(in_blocks) == outcome(read_text(text))


def test_rows_that_grow_shorter_outgrow_the_first_estimate(read_text, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 1000)
    rows = (f"{n},{n:.{30 if n < 100 else 0}f}\n" for n in range(ROWS))
    assert read_text("t [s],a\n" + "".join(rows))["a"].values.tolist() == list(range(ROWS))


def test_neither_the_text_nor_a_second_copy_of_the_values_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 1 << 17)
    monkeypatch.setenv("UNSHAKEN_THREADS", "1")
    values = np.random.default_rng(0).normal(size=(50_000, 16))
    values[1000::1000] = np.nan
    table = pl.DataFrame(values).fill_nan(None).with_row_index("time [ms]")
    table.write_csv(tmp_path / "log.csv")
    table.head(50).write_csv(tmp_path / "short.csv")
    read(tmp_path / "short.csv")
    tracemalloc.start()
    recording = read(tmp_path / "log.csv")
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_array_equal([c.values for c in recording], values.T)
    # Only NumPy's memory is traced, so the lower bound shows that the values are in it.
    assert values.nbytes <= kept <= peak < 1.7 * values.nbytes


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_long_table_is_split_alike_in_every_part(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 2000)
    monkeypatch.setattr(long, "_ROWS_AT_ONCE", 50)
    rows = np.arange(ROWS)
    names = np.array(["oil", "oil ", "air", "late"])[rows % np.where(rows < 900, 3, 4)]
    table = pl.DataFrame({"signal": names, "time": rows / 10, "value": VALUES[:, 0], "unit": "K"})
    getattr(table, f"write_{suffix}")(tmp_path / f"log.{suffix}")
    recording = read(tmp_path / f"log.{suffix}")
    assert [(c.name, c.unit) for c in recording] == [("oil", "K"), ("air", "K"), ("late", "K")]
    for channel in recording:
        own = np.char.strip(names) == channel.name
        np.testing.assert_array_equal(channel.values, VALUES[own, 0])
        np.testing.assert_allclose(channel.time.seconds, rows[own] / 10)


def test_a_sensor_column_that_starts_with_words_is_still_numbers(read_text):
    rows = (f"{n / 10},{'warming up' if n < 500 else n},1.5\n" for n in range(ROWS))
    values = read_text("time,sensor,b\n" + "".join(rows))["sensor"].values
    np.testing.assert_array_equal(values, [np.nan] * 500 + list(range(500, ROWS)))


def test_what_is_appended_during_the_reading_is_left_for_the_next(tmp_path, monkeypatch):
    path, parse = tmp_path / "log.csv", Plan.parse
    path.write_text("time,a\n" + "".join(f"{n / 10},{n}.25\n" for n in range(ROWS)) + "12")

    def parse_while_it_grows(plan, lines):
        with path.open("a") as file:
            file.write("0.0,7.25\n12")
        return parse(plan, lines)

    monkeypatch.setattr(blocks, "_BLOCK_BYTES", 2000)
    monkeypatch.setattr(Plan, "parse", parse_while_it_grows)
    recording = read(path)
    assert recording["a"].values.tolist() == [n + 0.25 for n in range(ROWS)]
    assert "cut off" in recording.warnings[0]
