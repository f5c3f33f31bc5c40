"""Finding the time of a table, in whatever way it is written."""

from datetime import UTC, datetime, time, timedelta, timezone

import numpy as np
import pytest

from unshaken import InputError


def table(header, stamps, signal="level"):
    return f"{header},{signal}\n" + "".join(f"{s},{n % 5}.5\n" for n, s in enumerate(stamps))


def seconds(recording):
    return recording.channels[0].time.seconds


@pytest.mark.parametrize("per_second", [1, 10**3, 10**6, 10**9])
def test_epoch_in_any_unit(per_second, read_text):
    recording = read_text(table("time", [(1_700_000_000 + 2 * n) * per_second for n in range(9)]))
    assert recording["level"].rate_hz == 0.5
    assert recording.started_at == datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
    assert recording.origin_s == 1_700_000_000


def test_nanoseconds_keep_every_digit(read_text):
    recording = read_text(table("time", [1_700_000_000 * 10**9 + n for n in (0, 1001, 3003)]))
    np.testing.assert_allclose(seconds(recording), [0, 1.001e-6, 3.003e-6], rtol=1e-12)


def test_even_stamps_become_a_rate_and_others_stay(read_text):
    assert read_text(table("t", np.arange(500) / 250 + 17)).time_bases[0].is_uniform
    stamps = [0, 0.1, 0.2, 0.2, 0.3, 0.25, 0.5, 0.6, 9.0]
    np.testing.assert_array_equal(seconds(read_text(table("time", stamps))), stamps)


@pytest.mark.parametrize(
    ("stamps", "expected", "start"),
    [
        (["23:59:59", "00:00:00", "00:00:01"], [0, 1, 2], time(23, 59, 59)),
        (["11:59:59 PM", "12:00:00 AM", "12:00:01 AM"], [0, 1, 2], time(23, 59, 59)),
        (["11:59:59 am", "12:00:00 pm", "1:00:00 pm"], [0, 1, 3601], time(11, 59, 59)),
        (["12:59:59", "01:00:00", "01:00:01"], [0, 1, 2], time(12, 59, 59)),
        (["8:00:00:5", "8:00:00:50", "8:00:00:500"], [0, 0.045, 0.495], time(8, 0, 0, 5000)),
        (["8:00:00.25", "8:00:00.5", "8:00:00.75"], [0, 0.25, 0.5], time(8, 0, 0, 250000)),
        (["00:00:00", "12:00:00", "25:00:00"], [0, 43200, 90000], None),
        (["59:59.5", "00:00.0", "00:00.5"], [0, 0.5, 1], None),
    ],
)
def test_clocks_without_a_date(stamps, expected, start, read_text):
    recording = read_text(table("Time", stamps))
    np.testing.assert_allclose(seconds(recording), expected, atol=1e-9)
    assert recording.started_at == start


def test_one_stray_clock_reading_is_not_a_new_day(read_text):
    recording = read_text(table("Time", ["15:00:00", "15:00:01", "00:00:00", "15:00:03"]))
    assert seconds(recording)[-1] == 3


@pytest.mark.parametrize(
    "stamps",
    [
        ["2024-03-31 01:40", "2024-03-31 01:50", "2024-03-31 03:00", "2024-03-31 03:10"],
        ["2024-10-27 02:40", "2024-10-27 02:50", "2024-10-27 02:00", "2024-10-27 02:10"],
        ["2024-11-03T01:50-04:00", "2024-11-03T01:00-05:00", "2024-11-03T01:10-05:00"],
        ["2024-10-27 02:50 CEST", "2024-10-27 02:00 CET", "2024-10-27 02:10 CET"],
        ["2024-02-29 23:50:00", "2024-03-01", "2024-03-01 00:10:00"],
        ["31.12.23 23:50", "01.01.24 00:00", "01.01.24 00:10"],
        ["31. Dez 2023 23:50", "1. Jan 2024 00:00", "1. Jan 2024 00:10"],
        ["20231231T235000Z", "20240101T000000Z", "20240101T001000Z"],
    ],
)
def test_time_runs_evenly_through_changes_of_clock_and_date(stamps, read_text):
    np.testing.assert_array_equal(np.diff(seconds(read_text(table("time", stamps)))), 600)


def test_an_hours_gap_on_another_day_is_a_gap(read_text):
    stamps = ["2024-03-30 01:40", "2024-03-30 01:50", "2024-03-30 03:00", "2024-03-30 03:10"]
    assert np.diff(seconds(read_text(table("time", stamps)))).max() == 4200


def test_a_zone_is_kept_and_none_is_invented(read_text):
    zoned = read_text(table("time", [f"2024-05-01T10:00:0{n}+05:30" for n in range(3)]))
    assert zoned.started_at.isoformat() == "2024-05-01T10:00:00+05:30"
    assert zoned.started_at.tzinfo == timezone(timedelta(hours=5.5))
    plain = read_text(table("time", [f"2024-05-01 10:00:0{n}" for n in range(3)]))
    assert plain.started_at == datetime(2024, 5, 1, 10)


@pytest.mark.parametrize(("next_day", "month"), [("03/04/2024", 4), ("02/05/2024", 2)])
def test_dates_that_fit_both_orders_are_read_so_that_time_runs_evenly(next_day, month, read_text):
    recording = read_text(table("time", ["02/04/2024 23:59:59", f"{next_day} 00:00:00"]))
    assert recording.duration_s == 1
    assert recording.started_at.month == month
    assert "--date-order" in recording.warnings[0]


def test_a_lone_ambiguous_date_is_not_guessed(read_text):
    text = table("time", ["02/04/2024 10:00:00", "02/04/2024 10:00:01"])
    assert read_text(text).started_at == time(10)
    assert read_text(text, date_order="mdy").started_at == datetime(2024, 2, 4, 10)
    assert read_text(text.replace("time", "time (DD/MM/YYYY hh:mm:ss)")).started_at.month == 4


def test_dates_that_nothing_settles_name_the_option(read_text):
    with pytest.raises(InputError, match="--date-order dmy or mdy"):
        read_text(table("date", ["01/02/2024", "02/01/2024", "01/02/2024"]))
    with pytest.raises(InputError, match="is not written mdy"):
        read_text(table("date", ["13/02/2024", "14/02/2024"]), date_order="mdy")


def test_the_finest_clock_is_the_time_and_the_coarse_one_dates_it(read_text):
    rows = [f"2024-05-01 10:00:0{n // 10},{n * 100 + 7}" for n in range(50)]
    recording = read_text(table("Timestamp,uptime", rows))
    assert recording.names == ("level",)
    assert recording["level"].rate_hz == 10
    assert recording.started_at == datetime(2024, 5, 1, 10)


def test_coarse_stamps_alone_are_kept_with_a_warning(read_text):
    recording = read_text(table("time", [f"10:00:0{n // 10}" for n in range(50)]))
    assert recording["level"].rate_hz == 1
    assert "rows share each stamp" in recording.warnings[0]


@pytest.mark.parametrize("name", ["T", "T1", "Injection time [ms]", "Lap time [s]", "t [°C]"])
def test_signals_that_only_sound_like_time_stay_signals(name, read_text):
    rows = [f"{n / 10},{20 + n * 7 % 5}" for n in range(30)]
    recording = read_text(table(f"time,{name}", rows))
    assert len(recording) == 2
    assert recording["level"].rate_hz == 10


def test_no_rate_is_invented_from_a_counter(read_text):
    assert read_text(table("sample", range(9)))["level"].rate_hz is None


def test_a_unit_that_nothing_settles_leaves_the_time_open(read_text):
    text = table("time", range(0, 200, 10))
    recording = read_text(text)
    assert recording["level"].rate_hz is None
    assert "--time-unit" in recording.warnings[0]
    assert read_text(text, time_unit="ms")["level"].rate_hz == 100


def test_the_time_column_can_be_named_or_numbered(read_text):
    text = table("time,Ticks [ms]", [f"{n},{n * n}" for n in range(4)])
    for choice in ("ticks", "Ticks [ms]", "2"):
        np.testing.assert_allclose(seconds(read_text(text, time=choice)), [0, 0.001, 0.004, 0.009])
    with pytest.raises(InputError, match="--time 'clock' is not a column; it has 'time', 'Ticks'"):
        read_text(text, time="clock")


def test_a_given_rate_replaces_the_time_and_says_so(read_text):
    recording = read_text(table("time", range(9)), rate_hz=4)
    assert recording.duration_s == 2
    assert "replaces the file's own 1 Hz" in recording.warnings[0]


def test_the_newest_row_first(read_text):
    recording = read_text(table("time", ["2024-05-03", "2024-05-02", "2024-05-01"]))
    np.testing.assert_array_equal(recording["level"].values, [2.5, 1.5, 0.5])
    assert recording.started_at == datetime(2024, 5, 1)


def test_an_implausible_time_gets_a_warning(read_text):
    recording = read_text(table("time [s]", [n * 2 * 10**7 for n in range(9)]))
    assert "implausible" in recording.warnings[0]
    unset = read_text(table("time [s]", [0, *range(1_700_000_000, 1_700_000_009)]))
    assert "not yet set" in unset.warnings[0]


@pytest.mark.parametrize("header", ["Frequency (Hz)", "freq", "f [kHz]"])
def test_a_spectrum_is_refused(header, read_text):
    with pytest.raises(InputError, match="a spectrum, not a time signal"):
        read_text(table(header, np.arange(1, 20) * 0.5))


@pytest.mark.parametrize(
    ("header", "spelling", "step_s"),
    [
        ("Date,Time", "{0:%d/%m/%Y,%H.%M.%S}", 3600),
        ("Date,Time", "{0:%m/%d/%Y,%I:%M} {1}", 1800),
        ("Time", "{0:%Y/%m/%d} {2} {0:%I:%M:%S}", 1800),
        ("Time", "{0:%d/%m/%Y %Hh%M}", 600),
        ("MESS_DATUM", "{0:%Y%m%d%H}", 3600),
        ("timestamp", "{0:%Y%m%d%H%M%S}000", 20),
        ("YYYYMMDD,HH", "{0:%Y%m%d,%H}", 3600),
        ("Year,DOY,Hour", "{0:%Y,%j,%H}", 3600),
    ],
)
def test_more_spellings_of_the_wall_clock(header, spelling, step_s, read_text):
    moments = [datetime(2024, 3, 14, 13) + timedelta(seconds=n * step_s) for n in range(60)]
    stamps = [
        spelling.format(at, "ap"[at.hour > 11], ("上午", "下午")[at.hour > 11]) for at in moments
    ]
    recording = read_text(table(header, stamps))
    assert recording.names == ("level",)
    np.testing.assert_allclose(seconds(recording), np.arange(60) * step_s)
    assert recording.started_at == moments[0]


@pytest.mark.parametrize(
    "spelling",
    ["%d.%m.%Y %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S %p", "%d/%m/%Y %H:%M:%S.%f +0200", "%d-%b-%Y %T"],
)
def test_a_long_column_of_dates_is_read_as_a_short_one_is(spelling, read_text):
    step_s = 1.25 if "%f" in spelling else 7
    moments = (datetime(2024, 3, 14, 23, 50) + timedelta(seconds=n * step_s) for n in range(1500))
    stamps = [at.strftime(spelling) for at in moments]
    recording = read_text(table("Time", stamps))
    np.testing.assert_allclose(seconds(recording), np.arange(1500) * step_s)
    assert recording.started_at == read_text(table("Time", stamps[:50])).started_at


def test_dotnet_ticks(read_text):
    stamps = [638_460_183_070_000_000 + n * 10**6 for n in range(9)]
    assert read_text(table("Timestamp", stamps, "acc_x"))["acc_x"].rate_hz == pytest.approx(10)


def test_elapsed_time_counts_from_the_stated_start(read_text):
    recording = read_text("Start time: 2024-03-14 13:05:07\n" + table("time", [0.25, 0.5, 0.75]))
    assert recording.started_at == datetime(2024, 3, 14, 13, 5, 7, 250_000)


def test_labview_counts_from_1904(read_text):
    recording = read_text(table("X_Value", [3_782_844_800 + n / 2 for n in range(9)]))
    assert recording.started_at == datetime.fromtimestamp(1_700_000_000, UTC)


@pytest.mark.parametrize(
    ("names", "step", "rows", "rate_hz", "warns"),
    [
        ("gyro_x,gyro_y", 10, 50, 100, False),
        ("gyro_x,gyro_y", 5000, 50, 200, False),
        ("gyro_x,gyro_y", 1000, 2000, 1000, False),
        ("gyroADC[0],gyroADC[1]", 250, 50, 4000, False),
        ("acc_x,acc_y", 200, 9000, 5, True),
        ("acc_x,acc_y", 125_000, 50, 8, True),
        ("acc_x,acc_y", 200_000_000, 20_000, 5, False),
        ("gps_speed,acc_x,acc_y", 200, 20_000, 5, False),
        ("acc_x,acc_y", 100, 40_000, None, True),
        ("gyro_x,gyro_y", 1000, 50, None, True),
    ],
)
def test_inertial_steps_settle_the_unit_unless_they_suit_two(
    names, step, rows, rate_hz, warns, read_text
):
    cells = ",1" * len(names.split(","))
    recording = read_text(f"time,{names}\n" + "".join(f"{n * step}{cells}\n" for n in range(rows)))
    assert recording.channels[-1].rate_hz == rate_hz
    assert ["--time-unit" in warning for warning in recording.warnings] == [True] * warns


@pytest.mark.parametrize("hours", [-13, -12, 14])
def test_any_offset_of_whole_hours_is_kept(hours, read_text):
    rows = (f"2024-01-01T00:00:{n:02}{hours:+03}:00,{n}\n" for n in range(9))
    started_at = read_text("time,a\n" + "".join(rows)).started_at
    assert (started_at.hour, started_at.utcoffset().total_seconds()) == (0, 3600 * hours)


def test_a_thinned_out_export_goes_by_its_time_and_not_by_the_stated_rate(read_text):
    recording = read_text("Sample rate: 2000 Hz\n" + table("time", np.arange(9) / 100))
    assert [(channel.name, channel.rate_hz) for channel in recording] == [("level", 100)]
    assert "although the file states" in recording.warnings[0]
