"""The same two signals, laid out as different loggers do. No reader knows any of them by name."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pytest

COUNT = 40
A = np.round(np.sin(np.arange(COUNT)) * 3, 3)
B = np.round(20 + np.cos(np.arange(COUNT) * 0.7), 2)
START = datetime(2024, 3, 14, 13, 5, 7)


class Comma(float):
    def __format__(self, spec):
        return float.__format__(float(self), spec).replace(".", ",")


@dataclass
class Case:
    """`row` is a template for the fields that `text` lists."""

    head: str
    row: str
    first: tuple = ("a", None)
    second: tuple = ("b", None)
    rate_hz: float | None = 10
    tail: str = ""

    def text(self):
        lines = []
        for i in range(COUNT):
            t = round(i / (self.rate_hz or 1), 9)
            at = START + timedelta(seconds=t)
            fields = {
                "i": i,
                "t": t,
                "at": at,
                "a": A[i],
                "b": B[i],
                "milli": at.microsecond // 1000,
            }
            fields |= {"ms": round(t * 1e3), "us": round(t * 1e6), "ns": round(t * 1e9)}
            fields |= {"ct": Comma(t), "ca": Comma(A[i]), "cb": Comma(B[i])}
            fields |= {"epoch": 1710421507 + t, "epoch_ms": 1710421507000 + fields["ms"]}
            fields |= {"day": 45365.5 + t / 86400, "boot_us": 1_000_000_000 + fields["us"]}
            lines.append(self.row.format(**fields) + "\n")
        return self.head + "".join(lines) + self.tail


G, CELSIUS = ("a", "g"), ("b", "°C")
UNNAMED = ("column 2", None), ("column 3", None)
SETTINGS = "".join(f"Setting {n},{n * 7}\n" for n in range(150))
SEGMENT = "Channels\t2\t\nY_Unit_Label\tg\t\t°C\nDelta_X\t0.1\t\t0.1\n***End_of_Header***\n"
CASES = {
    "plain": Case("time,a,b\n", "{t},{a},{b}"),
    "pipes": Case("time | a | b\n-----|---|---\n", "{t} | {a} | {b}"),
    "markdown": Case("| time | a | b |\n|---|---|---|\n", "| {t} | {a} | {b} |"),
    "declared": Case('"sep=\t"\ntime\ta\tb\n', "{t}\t{a}\t{b}"),
    "decimal commas": Case("Zeit [s];a [g];b [°C]\n", "{ct};{ca};{cb};", G, CELSIUS),
    "empty first column": Case("Mark;time;a;b\n;s;g;°C\n", ";{ct};{ca};{cb}", G, CELSIUS),
    "a row turned into a comment": Case("time a b\n", "{t} {a} {b}\n# {t} 7 7"),
    "numbers above units": Case(
        "x-axis,1,2\nsecond,Volt,Volt\n", "{t:+.4E},{a},{b}", ("1", "Volt"), ("2", "Volt")
    ),
    "sections": Case(
        "[column names]\ntime a b\n\n[data]\n", "{at:%H%M%S}.00 {a} {b} ", rate_hz=0.5
    ),
    "days and hours elapsed": Case("Elapsed,a,b\n", "{i} days 06:00:00,{a},{b}", rate_hz=1 / 86400),
    "dates at midnight beside clocks": Case(
        "Date,Time,a,b\n", "{at:%F} 00:00:00,{at:%T},{a},{b}", rate_hz=1 / 3600
    ),
    "named numbers in a text cell": Case("time,a,note,b\n", "{t},{a},in:4 ppm / out:{i} ppm,{b}"),
    "quoted decimal commas": Case("time,a,b,\n", '"{ct}","{ca}","{cb}",'),
    "points in the time only": Case("time;a;b\n", "{t};{ca};{cb}"),
    "units after a slash": Case("time/s\ta / g\tb/°C\n", "{t}\t{a}\t{b}", G, CELSIUS),
    "units after in": Case("Time in ms,a in g,b in °C\n", "{ms},{a},{b}", G, CELSIUS),
    "units in the cells": Case("time,a,b\n", "{t},{a} g,{b}°C", G, CELSIUS),
    "units row": Case("Time,a,b\n(ms),(g),(°C)\n\n", "{ms},{a},{b}", G, CELSIUS),
    "sparse units row": Case("Time,a,b\n,,°C\n", "{t},{a},{b}", second=CELSIUS),
    "labelled units": Case("Time,a,b\nUnit,g,°C\nRange,16,80\n", "{t},{a},{b}", G, CELSIUS),
    "units between pipes": Case(
        '"Interval"|"ms"|0|0|1,"Utc"|"ms"|0|0|1,"a"|"g"|-3.0|3.0|25,"b"|"°C"|0|99|1\n',
        "{ms},{epoch_ms},{a},{b}",
        G,
        CELSIUS,
    ),
    "letters are names": Case("Test run\nt,V,A\n", "{t},{a},{b}", ("V", None), ("A", None)),
    "numbers are names": Case("Time,101,102\n", "{t},{a},{b}", ("101", None), ("102", None)),
    "grouped header": Case(
        ",Left,Right\ntime,x,x\n", "{t},{a},{b}", ("Left x", None), ("Right x", None)
    ),
    "wrapped header": Case('"Time\n(s)","a\n(g)","b\n(°C)"\n', "{t},{a},{b}", G, CELSIUS),
    "device, names, mode, units": Case(
        "S1\tS1\tS1\nTimestamp\ta\tb\nCAL\tCAL\tCAL\nms\tg\t°C\n", "{ms}\t{a}\t{b}\t", G, CELSIUS
    ),
    "quoted station file": Case(
        '"TOA5","hill","CR6","77"\n"TIMESTAMP","RECORD","a","b"\n"TS","RN","g","Deg C"\n'
        '"","","Smp","Avg"\n',
        '"{at:%Y-%m-%d %H:%M:%S}.{milli:03}",{i},{a},{b}',
        G,
        ("b", "Deg C"),
    ),
    "serial numbers in the header": Case(
        '"Plot Title: 42"\n"#","Date Time, GMT-05:00","a, mm (LGR S/N: 42)","b, °C (LGR S/N: 42)",'
        '"Stopped (LGR S/N: 42)"\n',
        "{i},{at:%m/%d/%y %I:%M:%S %p},{a},{b},",
        ("a (LGR S/N: 42)", "mm"),
        ("b (LGR S/N: 42)", "°C"),
        rate_hz=1 / 900,
        tail="40,03/14/24 11:59:00 PM,,,Logged\n",
    ),
    "race logger": Case(
        '"Format","CSV File",,,"Workbook",""\n"Sample Rate","10.000","Hz",,"End Time","3.9"\n'
        '"Duration","3.9","s"\n"Beacon Markers","1.1 2.2"\n\n\n"Time","a","b"\n"s","G","C"\n\n\n',
        '"{t}","{a}","{b}"',
        ("a", "G"),
        ("b", "C"),
    ),
    "long preamble": Case(SETTINGS + "\ntime,a,b\n", "{t},{a},{b}"),
    "two columns below settings": Case(
        "Gain,4\nOffset,0\nSample rate,10\nx,y\n", "{a},{b}", ("x", None), ("y", None)
    ),
    "settings and no header": Case(
        "Device,Wrist\nMeasurement Frequency,10.0 Hz\n" + SETTINGS,
        "{at:%Y-%m-%d %H:%M:%S}:{milli:03},{a},{b}",
        ("column 2", None),
        ("column 3", None),
    ),
    "rate in a sentence": Case(
        "---- Made by Tracker v6 date format M/d/yyyy at 10 Hz  Filter Normal ----\n"
        "Serial Number: X17\nStart Time 13:05:00\nEpoch Period (hh:mm:ss) 00:00:00\n"
        "Current Battery Voltage: 4.1     Mode = 12\n-------\na,b\n",
        "{a},{b}",
    ),
    "rate in kilohertz": Case("%Sample Rate = 2.5 kHz\na, b\n", "{a}, {b}", rate_hz=2500),
    "rate in JSON": Case('# {"id": 7, "sampling rate": 10}\na\tb\n', "{a}\t{b}\t"),
    "interval": Case("Sampling interval [ms]: 100\n\na;b\n", "{ca};{cb}"),
    "filter is no rate": Case("# filter at 50 Hz\na,b\n", "{a},{b}", rate_hz=None),
    "increment below its name": Case(
        "X,a,b,Start,Increment,\nSequence,Volt,Volt,-6.0e-03,1.0e-01\n",
        "{i},{a},{b},",
        ("a", "Volt"),
        ("b", "Volt"),
    ),
    "semicolon comments": Case(
        ";Title, logger\n;SampleRate, 10,Hz\n;Deadband, 0, counts\n;Headers, time,a,b\n",
        "{t},{a},{b}",
        tail=";shutdown: switched off\n",
    ),
    "aligned": Case("# time     a      b\n", "{t:8.2f} {a:7.3f} {b:7.2f}  "),
    "aligned with units": Case(
        "Time (s)   a (g)   b (°C)\n", " {t:6.2f}  {a:7.3f}\t{b:7.2f}", G, CELSIUS
    ),
    "aligned with a date": Case("timestamp a b\n", "{at:%Y-%m-%d %H:%M:%S.%f} {a} {b}"),
    "spaces in the header only": Case("# time a b\n# recorded on the bench\n", "{t},{a},{b}"),
    "calendar columns": Case(
        "#YY  MM DD hh mm a b\n#yr  mo dy hr mn m/s degC\n",
        "{at:%Y %m %d %H %M} {a} {b}",
        ("a", "m/s"),
        ("b", "degC"),
        rate_hz=1 / 600,
    ),
    "names on every line": Case("", "a: {a} b: {b}", rate_hz=None),
    "names before equals signs": Case("", "time={t},a={a},b={b}"),
    "serial monitor": Case("", "{at:%H:%M:%S}.{milli:03} -> {a},{b}", *UNNAMED),
    "stamped by a terminal": Case("", "[{at:%F %T}.{milli:03}] {a};{b}", *UNNAMED),
    "spaces around equals signs": Case("", "a = {a} | b = {b}", rate_hz=None),
    "printed lists": Case("", "[{t}, {a}, {b}]", *UNNAMED),
    "single quotes": Case("'time','a','b'\n", "'{t}','{a}','{b}'"),
    "each line in one cell": Case('"time,""a (g)"",b"\n', '"{t},""{a}"",{b}"', G),
    "tabs doubled in the header": Case("time\t\ta\t\tb\n", "{t}\t{a}\t{b}"),
    "tabs doubled in the data": Case("time\ta\tb\n", "{t}\t\t{a}\t\t{b}"),
    "settings of each column above the names": Case(
        "Window,full,\nVertical Units,g,°C\nScale,1,2\nLabel,,\nTIME,a,b\n",
        "{t},{a},{b}",
        G,
        CELSIUS,
    ),
    "settings of each column below the names": Case(
        "Zeit 1 - Standard\ta\tb\ns\tg\t°C\n" + "Filter: off\tFilter: off\tFilter: off\n" * 20,
        "{ct}\t{ca}\t{cb}",
        G,
        CELSIUS,
    ),
    "a list of channels above the header": Case(
        "Input,Kind,Range,Unit\n1,Thermo,None,C\n2,Volts,Auto,V\nStart:,now\nScan,Time,a,b\n",
        "{i},{at:%F %T}.{milli:03},{a},{b}",
    ),
    "a site above calendar columns": Case(
        "Source,Site,City,Zone,Height,Slope,Soil\nsurvey,7,-,1,300,2,4\n"
        "Year,Month,Day,Hour,Minute,a,b\n",
        "{at:%Y,%m,%d,%H,%M},{a},{b}",
        rate_hz=1 / 600,
    ),
    "header rows that begin with their role": Case(
        '"VERT_UNITS","S","g","°C"\n"SIGNAL","TIME","a","b"\n"DATA"\n', "{t},{a},{b}", G, CELSIUS
    ),
    "quantities for units": Case(
        "X,a,b\nSecond,Voltage,Voltage\n", "{t},{a},{b}", ("a", "Voltage"), ("b", "Voltage")
    ),
    "only a unit for the time": Case("in s,a in g,b in °C\n", "{t},{a},{b}", G, CELSIUS),
    "Min is no minute": Case("time,a,b\nMin,0,0\nMax,3,40\n", "{t},{a},{b}"),
    "a sentence is no header": Case(
        "* Probe model seven\n" + "# setting = on\n" * 5, "{t} {a} {b}", *UNNAMED
    ),
    "rate with a comma": Case("Sample Rate: 51,200 Hz\na,b\n", "{a},{b}", rate_hz=51200),
    "rate with a point": Case("Abtastrate;1.000 Hz\na;b\n", "{ca};{cb}", rate_hz=1000),
    "rate with a space": Case("Sampling rate: 25 600 Hz\na;b\n", "{ca};{cb}", rate_hz=25600),
    "rate in megasamples": Case("Sample Rate,1.25MSa/s\na,b\n", "{a},{b}", rate_hz=1.25e6),
    "sums over epochs": Case(
        "Recorded at 80 Hz\nEpoch Period (hh:mm:ss) 00:01:00\na,b\n", "{a},{b}", rate_hz=1 / 60
    ),
    "tagged lines": Case("", "ACC,{a}\nTMP,{b}", ("ACC", None), ("TMP", None), rate_hz=None),
    "no header": Case("", "{t},{a},{b}", ("column 2", None), ("column 3", None)),
    "no header, epoch": Case("", "{epoch_ms} {a} {b}", ("column 2", None), ("column 3", None)),
    "no header, no time": Case("", "{i},{a},{b}", ("column 2", None), ("column 3", None), None),
    "semicolon at the end": Case(
        "", "7,Jog,{epoch_ms},{a},{b};", ("column 4", None), ("column 5", None)
    ),
    "frame without names": Case(",0,1\n", "{i},{a},{b}", ("0", None), ("1", None), None),
    "row names": Case('"time" "a" "b"\n', '"{i}" {t} {a} {b}'),
    "signs apart": Case("No.,Time,ms,a,b\n", "{i},{at:%Y/%m/%d %H:%M:%S},{milli},{a:+}, + {b}"),
    "seconds and nanoseconds": Case("sec,nanosec,a,b\n", "{at:%s},{milli}000000,{a},{b}"),
    "three times": Case(
        "epoch (ms),time (-05:00),elapsed (s),a,b\n",
        "{epoch_ms},{at:%FT%H.%M.%S}.{milli:03},{t},{a},{b}",
    ),
    "time last": Case("a;b;YYYY-MO-DD HH-MI-SS_SSS\n", "{a};{b};{at:%F %H:%M:%S}:{milli:03}"),
    "percent before time": Case("%time,a,b\n", "{epoch_ms}000000,{a},{b}"),
    "hash before time": Case("#timestamp [ns],a [m s^-2],b\n", "{ns},{a},{b}", ("a", "m s^-2")),
    "day count": Case("Time,a,b\n", "{day:.9f},{a},{b}", rate_hz=1 / 60),
    "compact date": Case("TIMESTAMP_START,a,b\n", "{at:%Y%m%d%H%M},{a},{b}", rate_hz=1 / 1800),
    "weekday and zone": Case(
        "GPS Time,a,b\n", "{at:%a %b %d %H:%M:%S} GMT+02:00 2024,{a},{b}", rate_hz=1
    ),
    "month in words": Case("when,a,b\n", '"{at:%B %d, %Y %I:%M:%S %p}",{a},{b}', rate_hz=1),
    "minutes and seconds": Case("Time,a,b\n", "{at:%M:%S}.{milli},{a},{b}"),
    "since boot": Case("timestamp,x,y\n", "{boot_us},{a},{b}", ("x", None), ("y", None), 250),
    "a time for each signal": Case(
        "Writer\t2\nX_Columns\tMulti\n***End_of_Header***\n\n"
        + SEGMENT
        + "X_Value\ta\tX_Value\tb\tComment\n",
        "{t}\t{a}\t{t}\t{b}",
        G,
        CELSIUS,
    ),
    "long": Case(
        '"SECONDS";"PID";"VALUE";"UNITS";\n',
        '"{t}";"a";"{a}";"g";\n"{t}";"b";"{b}";"°C";',
        G,
        CELSIUS,
    ),
    "long with several values": Case(
        "time,sensor,x,y\n", "{t},acc,{a},0\n{t},gyr,0,{b}", ("acc.x", None), ("gyr.y", None)
    ),
    "long with numbers for names": Case(
        "time,id,value\n", "{t},1,{a}\n{t},2,{b}", ("id 1", None), ("id 2", None)
    ),
    "long without a header": Case(
        "", "{epoch},acc,{a}\n{epoch},tmp,{b}", ("acc", None), ("tmp", None)
    ),
    "long with words among values": Case(
        "time,entity_id,state\n", "{t},a,{a}\n{t},door,open\n{t},b,{b}"
    ),
    "a label is no key": Case("time,activity type,a,b\n", "{t},walk,{a},{b}"),
    "totals": Case("time,a,b\n", "{t},{a},{b}", tail="\nMean,1.5,20\nTotal,60,800\n"),
    "header again at the end": Case("Time,a,b\n", "{t},{a},{b}", tail="Time,a,b\n,CPU,GPU\n"),
    "empty rows": Case("time,a,b\n,,\n", "{t},{a},{b}\n,,\n  "),
    "comments between rows": Case("time,a,b\n", "{t},{a},{b}\n# heartbeat, all well, {i}"),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_layout_gives_the_same_signals(case, read_text):
    recording = read_text(case.text())
    for (name, unit), values in ((case.first, A), (case.second, B)):
        channel = recording[name]
        assert channel.unit == unit
        np.testing.assert_array_equal(channel.values[np.isfinite(channel.values)], values)
        assert channel.rate_hz == (case.rate_hz and pytest.approx(case.rate_hz, rel=1e-4))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends(encoding, line_end, read_text):
    text = Case("Zeit [s];Größe [µm];b [°C]\n", "{ct};{ca};{cb}").text()
    recording = read_text(text.replace("\n", line_end).encode(encoding))
    assert [(c.name, c.unit) for c in recording] == [("Größe", "µm"), CELSIUS]
    np.testing.assert_array_equal(recording["b"].values, B)
    assert not recording.warnings


def test_rows_under_a_repeated_header_are_joined(read_text):
    part = "Samples\t2\nX_Value\ta\tComment\n\t{}\tstart\n\t{}\n\n"
    recording = read_text("Delta_X\t0.5\n" + "".join(part.format(n, n + 0.5) for n in range(30)))
    assert recording.names == ("a",)
    np.testing.assert_array_equal(recording["a"].values, np.arange(60) / 2)
    assert not recording.warnings


def test_a_second_table_is_read_under_its_own_name(read_text):
    text = (
        CASES["plain"].text()
        + "\nSecond run\n"
        + Case("t [ms],c,d,e\n", "{ms},{b},{a},1", rate_hz=4).text()
    )
    recording = read_text(text)
    assert recording.names == ("a", "b", "table 2/c", "table 2/d", "table 2/e")
    np.testing.assert_array_equal(recording["table 2/d"].values, A)
    assert len({base.name for base in recording.time_bases}) == 2
    assert read_text(text, table=2).names == ("c", "d", "e")


def test_signals_with_their_own_times_may_differ_in_length(read_text):
    recording = read_text("acc time,x,gps time,v\n0,1,0.5,7\n0.1,2,1.5,8\n0.2,3,,\n0.3,4,,\n")
    np.testing.assert_allclose(recording["x"].time.seconds, [0, 0.1, 0.2, 0.3])
    np.testing.assert_allclose(recording["v"].time.seconds, [0.5, 1.5])
    assert not recording.warnings


def test_a_long_table_sorted_by_signal(read_text):
    rows = [f"{name},{t},{t * gain}\n" for name, gain in (("a", 1), ("b", 2)) for t in range(9)]
    recording = read_text("station,time,level\n" + "".join(rows))
    np.testing.assert_array_equal(recording["b"].values, np.arange(9) * 2)
    assert recording["a"].time is recording["b"].time


def test_ids_that_look_like_numbers_stay_apart(read_text):
    rows = [f"{t},{key},{n}\n" for t in range(9) for n, key in enumerate(["1E0", "001", "0E1"])]
    assert len(read_text("time,id,value\n" + "".join(rows))) == 3


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("gear", lambda t: "PND"[t // 20]),
        ("road type", lambda t: "ab"[t % 2]),
        ("packet id", lambda t: t % 4),
    ],
)
def test_a_state_or_counter_does_not_split_the_signals(label, cell, read_text):
    rows = "".join(f"{t / 10},{cell(t)},{t % 7}\n" for t in range(60))
    assert len(read_text(f"time,{label},speed\n{rows}")["speed"]) == 60
    if label == "gear":
        assert len(read_text(f"time,{label},value\n{rows}")["value"]) == 60


def test_equal_time_columns_are_one_time_base(read_text):
    assert len(read_text(CASES["a time for each signal"].text()).time_bases) == 1


def test_a_sum_beside_the_table_costs_no_row(read_text):
    lines = Case("time,a,b,,,\n", "{t},{a},{b},,,").text().splitlines()
    lines[3] = lines[3].replace(",,,", ",,mean,0.2")
    np.testing.assert_array_equal(read_text("\n".join(lines) + "\nend\n")["a"].values, A)


def test_settings_beside_the_first_rows_are_no_signals(read_text):
    settings = ["Record Length,100", "Source,CH1", "Vertical Scale,0.5", *[","] * 97]
    recording = read_text("".join(f"{s},,{n / 1000},{n % 7}.5,\n" for n, s in enumerate(settings)))
    assert [(c.name, c.rate_hz) for c in recording] == [("column 5", 1000)]
    assert not recording.warnings


def test_a_table_on_its_side(read_text):
    rows = {"time": np.arange(COUNT) / 10, "a [g]": A, "b": B}
    recording = read_text("".join(f"{k},{','.join(map(str, v))}\n" for k, v in rows.items()))
    assert [(c.name, c.unit, c.rate_hz) for c in recording] == [("a", "g", 10), ("b", None, 10)]
    np.testing.assert_array_equal(recording["a"].values, A)


def test_each_column_may_state_its_own_step(read_text):
    rows = "".join(f"\t{a}\t{B[n] if n < 8 else ''}\n" for n, a in enumerate(A))
    recording = read_text(f"Delta_X\t0.1\t0.5\nX_Value\ta\tb\tComment\n{rows}")
    assert [(len(c), c.rate_hz) for c in recording] == [(COUNT, 10), (8, 2)]


def test_a_long_table_of_mostly_switches_keeps_its_sensors(read_text):
    row = "{t},a,{a}\n{t},door,open\n{t},lamp,off"
    np.testing.assert_array_equal(
        read_text(Case("time,entity_id,state\n", row).text())["a"].values, A
    )


def test_a_database_export_has_only_its_fields(read_text):
    parts = (
        Case("", f",,{n},{{at:%FT%T}}Z,{{{field}}},{field}", rate_hz=1).text()
        for n, field in enumerate("ab")
    )
    assert read_text(",result,table,_time,_value,_field\n" + "".join(parts)).names == ("a", "b")


def test_a_column_of_units_names_the_unit_of_one_signal(read_text):
    assert read_text(Case("time,Unit,Value\n", "{t},C,{a}").text())["Value"].unit == "C"


def test_an_overload_is_no_reading(read_text):
    recording = read_text("time,a\n0,1.5\n1,+9.90000000E+37\n2,2.5\n")
    np.testing.assert_array_equal(recording["a"].values, [1.5, np.nan, 2.5])


def test_quoted_numbers_in_one_column_are_not_lines_of_cells(read_text):
    recording = read_text('"level"\n' + "".join(f'"{Comma(value)}"\n' for value in B))
    np.testing.assert_array_equal(recording["level"].values, B)


@pytest.mark.parametrize(
    ("encoding", "time", "name", "unit"),
    [
        ("cp932", "時刻", "温度", "℃"),
        ("cp1252", "t", "T", "°F"),
        ("cp1252", "t", "Größe", "µm²"),
        ("cp1252", "t", "Aceleração", "m/s²"),
        ("cp1252", "t", "Ø", "°"),
    ],
)
def test_code_pages(encoding, time, name, unit, read_text):
    text = Case(f"{time},{name}[{unit}],b\n", "{t},{a},{b}").text()
    recording = read_text(text.encode(encoding))
    assert (recording[name].unit, recording[name].rate_hz) == (unit, 10)


def test_another_code_page_keeps_its_numbers_and_says_what_to_do(read_text):
    recording = read_text(Case("time,发动机温度,b\n", "{t},{a},{b}").text().encode("gbk"))
    np.testing.assert_array_equal(recording["b"].values, B)
    assert any("save it as UTF-8" in sentence for sentence in recording.assumptions)


def test_a_first_column_named_unit_is_no_row_of_units(read_text):
    rows = (f"V,{n},{name},{n / 10}\n" for n in range(9) for name in ("left", "right"))
    recording = read_text("unit,value,signal,time\n" + "".join(rows))
    assert [(c.name, c.unit, c.rate_hz) for c in recording] == [
        ("left", "V", 10),
        ("right", "V", 10),
    ]
