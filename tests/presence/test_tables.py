from datetime import UTC, datetime

import polars as pl
import pytest

import unshaken
from tests.presence.rooms import SITE, WALK_LABELS, changed, log_of
from unshaken import InputError, presence

LOG = log_of(10)
TEXT = LOG.write_csv()
HEADER, ROWS = TEXT.split("\n", 1)
START = datetime(2027, 3, 4, 10, tzinfo=UTC)
MILLISECONDS = (pl.col("time_s") * 1000).round().cast(pl.Int64)


def saved(folder, text, encoding="utf-8"):
    (folder / "table.csv").write_text(text, encoding, newline="")
    return folder / "table.csv"


def dated(spelling):
    moments = pl.lit(START) + pl.duration(milliseconds=MILLISECONDS)
    return LOG.with_columns(time_s=moments.dt.strftime(spelling)).write_csv()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        TEXT.replace(",", "\t"),
        f"Second floor\n\n{HEADER.upper()}\n{ROWS}\n,,,\n# end\n",
        f"Time [s], TX,rx,RSSI (dBm)\n{ROWS}",
        f"{HEADER}\ns,,,dBm\n{ROWS}",
        LOG[:150].write_csv() + LOG[150:].write_csv(),
        LOG.write_csv(quote_style="always"),
        LOG.with_row_index().select("rx", "index", "rssi_dbm", "tx", "time_s").write_csv(),
        LOG.select(MILLISECONDS.alias("time_ms"), "tx", "rx", "rssi_dbm").write_csv(),
    ],
    ids=range(9),
)
def test_logs_as_people_save_them(tmp_path, text, encoding):
    log = presence.read_log(saved(tmp_path, text, encoding)).select(LOG.columns)
    assert log.with_columns(pl.col("time_s").round(6)).equals(LOG)


@pytest.mark.parametrize(
    ("spelling", "origin_s"),
    [
        ("%Y-%m-%dT%H:%M:%S%.3fZ", START.timestamp()),
        ("%Y-%m-%d %H:%M:%S%.3f+01:00", START.timestamp() - 3600),
        ("%d.%m.%Y %H:%M:%S%.3f", START.timestamp()),
        ("%H:%M:%S%.3f", 36000),
    ],
)
def test_dates_become_seconds_since_1970(tmp_path, spelling, origin_s):
    time_s = presence.read_log(saved(tmp_path, dated(spelling)))["time_s"] - origin_s
    assert time_s.to_list() == pytest.approx(LOG["time_s"].to_list(), abs=1e-6)


def test_labels_take_dates_too(tmp_path):
    text = "Start;End;Area\n2027-03-04 11:00:00+01:00;2027-03-04 11:01:30+01:00;den\n"
    expected = [(START.timestamp(), START.timestamp() + 90, "den")]
    assert presence.read_labels(saved(tmp_path, text)) == expected
    with pytest.warns(UserWarning, match="no zone"):
        presence.read_labels(saved(tmp_path, text.replace("+01:00", "")))
    with pytest.raises(InputError, match="line 3: end_s is 'later'"):
        presence.read_labels(saved(tmp_path, text + "2027-03-04 11:02:00+01:00;later;den\n"))


def test_a_number_that_was_cut_off_is_no_fluctuation(tmp_path):
    with pytest.warns(UserWarning, match="cut off"):
        assert presence.read_log(saved(tmp_path, TEXT[:-4]))["rssi_dbm"][-1] is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (ROWS, "no header"),
        (TEXT.replace("tx", "from"), "no column 'tx'; it has 'time_s', 'from'"),
        (TEXT.replace("rssi_dbm", "lqi"), "rssi_dbm or fluctuation"),
        (TEXT.replace(".", ","), "decimal commas"),
        (dated("%m/%d/%Y %H:%M:%S%.3f"), "day or the month first"),
    ],
    ids=range(6),
)
def test_a_log_that_cannot_be_read_says_why(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        presence.read_log(saved(tmp_path, text))


def test_movement_is_a_fluctuation(tmp_path):
    log = presence.read_log(saved(tmp_path, "time_s,tx,rx,movement\n0,a,b,0.25\n"))
    assert log["fluctuation"].to_list() == [0.25]


def test_names_match_where_only_some_rows_spell_them_otherwise(model):
    log, every_third = log_of(30, [(10, 20, "den")]), pl.int_range(pl.len()) % 3 == 0
    mixed = changed(log, every_third, tx=pl.col("tx").str.to_uppercase(), rx=pl.col("rx") + " ")
    found, clean = (unshaken.locate(model, one).steps.probability for one in (mixed, log))
    assert (found == clean).all()


def test_numbered_nodes_match_however_a_spreadsheet_wrote_them(model):
    numbers = {name: number for number, name in enumerate(SITE.nodes, 101)}
    site = presence.Site({str(numbers[name]): at for name, at in SITE.nodes.items()}, SITE.areas)
    ends = pl.col("tx", "rx").replace_strict(numbers, return_dtype=pl.Float64)
    found = presence.learn(site, log_of(180, WALK_LABELS).with_columns(ends), WALK_LABELS)
    assert (found.sight.tails == model.sight.tails).all()


def test_a_log_gives_the_same_in_whatever_parts_it_is_taken_in(model, monkeypatch):
    log = changed(log_of(30, [(10, 20, "den")]), pl.int_range(pl.len()) < 9, tx=pl.lit("stranger"))
    whole = unshaken.locate(model, log)
    monkeypatch.setattr("unshaken.presence.intake._ROWS_AT_ONCE", 7)
    in_parts = unshaken.locate(model, log)
    assert (in_parts.steps.probability == whole.steps.probability).all()
    assert in_parts.dropped == whole.dropped == {"unknown node": 9}
