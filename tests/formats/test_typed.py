"""Tables and settings as people type and save them."""

from datetime import datetime

import pytest

from tests.formats import writers
from unshaken import InputError
from unshaken.formats import read_records, read_table, read_toml

COLUMNS = {"channel": str, "start_s": float}
ROWS = [("Öl 1", 1.5), ("007", 1200.0)]


@pytest.fixture
def labels(tmp_path):
    def save_and_read(text, encoding="utf-8", columns=COLUMNS, optional=()):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "labels.csv", columns, optional)

    return save_and_read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "channel,start_s\nÖl 1,1.5\n007,1200",
        "Faults seen\r\n\r\nStart (s);CHANNEL;Note\r\n1,5;Öl 1;\r\n;;\r\n1.200,0;007;x\r\n",
        "sep=\t\n Channel \tstart [ms]\n# checked twice\n Öl 1 \t1500\n007\t1200000\n",
        'channel,Start\n,[min]\n"Öl 1",0.025\n007,20\n',
        "| channel | start s |\n|---|---|\n| Öl 1 | 1.5 s |\n| 007 | 1200 s |\n",
    ],
)
def test_any_dialect_gives_the_same_table(text, encoding, labels):
    assert labels(text, encoding).drop("line").rows() == ROWS


def test_a_spreadsheet(tmp_path):
    sheets = {"About": [["By Kim"]], "Labels": [["Faults"], ["Channel", "Start [s]"], *ROWS]}
    writers.workbook(tmp_path / "labels.xlsx", sheets)
    assert read_table(tmp_path / "labels.xlsx", COLUMNS).drop("line").rows() == ROWS


def test_optional_columns_bare_names_and_lines(labels):
    table = labels(
        "set,level,note\n\na,1,\nb,2.5,x\n", columns=["set", "level"], optional=["note", "kind"]
    )
    assert table.to_dicts() == [
        {"set": "a", "level": 1.0, "note": None, "line": 3},
        {"set": "b", "level": 2.5, "note": "x", "line": 4},
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty; it needs the columns channel, start_s"),
        ("channel,begin\na,1\n", "no column 'start_s'; line 1 has 'channel', 'begin'"),
        ("channel,start_s\na,1\nb,soon\n", "line 3: start_s is 'soon'; it must be a number"),
        ("channel,start_s\na,\n", "line 2: start_s is empty"),
        ("channel,start_s\na,1,5\n", "line 2 has more cells than the header"),
        ("channel,start [km]\na,1\n", "start_s is in 'km'; it must be in s"),
        ("channel\tstart_s\na\t1,200\n", "'1,200' may be a decimal mark or group thousands"),
    ],
)
def test_errors_name_the_cause(text, cause, labels):
    with pytest.raises(InputError, match=r"labels\.csv: ") as refusal:
        labels(text)
    assert cause in str(refusal.value)
    assert "--" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_toml_in_any_encoding(encoding, tmp_path):
    (tmp_path / "site.toml").write_bytes('[areas."Küche"]\r\nsize = 2\r\n'.encode(encoding))
    assert read_toml(tmp_path / "site.toml") == {"areas": {"Küche": {"size": 2}}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a = 1\nb = \n", "line 2"),
        ("a = “x”\n", "typographic"),
        ("a = " + "[" * 9999, "too deeply"),
    ],
    ids=["syntax", "quotes", "nesting"],
)
def test_bad_toml(text, cause, tmp_path):
    (tmp_path / "site.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=rf"site\.toml: .*{cause}"):
        read_toml(tmp_path / "site.toml")


def test_times_may_be_seconds_or_dates(labels):
    columns = {"start_s": datetime, "end_s": datetime}
    assert labels("start [ms],end\n500,2\n", columns=columns).row(0) == (0.5, 2, 2)
    dated = labels("start,end\n1970-01-01 01:00:05+01:00,1970-01-01 00:01Z\n", columns=columns)
    assert dated.row(0) == (5, 60, 2)


def test_records_keep_their_text_and_lose_only_what_is_spoilt(tmp_path):
    rows = [f"{100 * n};007;{'lost' if n == 40 else '1,5'}\n" for n in range(50)]
    rows[45] = "gateway restarted\n"
    (tmp_path / "log.csv").write_text("Gateway 2\n\nTimestamp_ms;Node;Level (V)\n" + "".join(rows))
    records = read_records(
        tmp_path / "log.csv", {"time_s": datetime, "node": str}, {"level_v": float}
    )
    assert records.row(1) == (0.1, "007", 1.5)
    assert (len(records), records["level_v"].null_count()) == (49, 1)


@pytest.mark.parametrize("time", ["time [unix]", "Zeit [Sekunden]"])
def test_records_go_on_under_a_header_that_is_spelt_otherwise(time, tmp_path):
    first, second = (f"{n},a\n" for n in range(30)), (f"{n}000,b\n" for n in range(30, 60))
    lines = [f"{time},node\n", *first, "\nTime [ms],Node\n", *second]
    (tmp_path / "log.csv").write_text("".join(lines))
    records = read_records(tmp_path / "log.csv", {"time_s": datetime, "node": str})
    assert records.rows() == [(n, "ab"[n // 30]) for n in range(60)]
