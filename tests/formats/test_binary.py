"""What is particular to each binary format: time, scaling, invalid samples and non-signals."""

import struct
import sys
import zipfile
from datetime import UTC, datetime, time

import numpy as np
import pytest
import soundfile

from tests.formats import writers
from tests.formats.writers import COUNT, EPOCH_S, FIRST, SECOND, SECONDS
from unshaken import InputError, UnshakenError, read


def skipped(recording):
    return " ".join(line for line in recording.assumptions if line.startswith("Skipped"))


def test_mdf_converts_and_honours_invalidation_bits(tmp_path):
    from asammdf import Signal

    stamps, raw = np.arange(4) / 10, np.array([0, 1, 2, 1], np.uint8)
    states = {"val_0": 0, "text_0": b"off", "val_1": 1, "text_1": b"on", "default": b""}
    writers.mdf(
        tmp_path / "log.mf4",
        [
            Signal(raw, stamps, "bar", "scaled", {"a": 0.5, "b": 10}),
            Signal(raw, stamps, "V", "gappy", invalidation_bits=np.array([0, 1, 0, 0], bool)),
            Signal(raw, stamps, "", "state", states),
            Signal(np.array([b"a", b"b", b"c", b"d"]), stamps, "", "note", encoding="latin-1"),
        ],
    )
    recording = read(tmp_path / "log.mf4")
    np.testing.assert_array_equal(recording["scaled"].values, [10, 10.5, 11, 10.5])
    np.testing.assert_array_equal(recording["gappy"].values, [0, np.nan, 2, 1])
    np.testing.assert_array_equal(recording["state"].values, raw)
    assert recording["state"].role == "status"
    assert "text (1): 'note'" in skipped(recording)


@pytest.mark.parametrize("compression", [0, 2])
def test_invalid_samples_late_in_a_long_mdf_group_are_missing(compression, tmp_path):
    from asammdf import MDF, Signal

    rows = np.arange(400_000)
    flagged = np.isin(rows, [250_000, 250_001, 399_999])
    raw = np.where(rows == 300_000, 255, rows % 200).astype(np.uint8)
    named = {"val_0": 255, "text_0": b"SNA", "default_addr": {"a": 0.5, "b": 0}}
    with MDF(version="4.10") as file:
        gappy = Signal(rows * 2.0, rows / 100, "V", "gappy", invalidation_bits=flagged)
        file.append([gappy, Signal(raw, rows / 100, "km/h", "speed", named)])
        file.save(tmp_path / "log.mf4", compression=compression)
    recording = read(tmp_path / "log.mf4")
    np.testing.assert_array_equal(recording["gappy"].values, np.where(flagged, np.nan, rows * 2))
    np.testing.assert_array_equal(recording["speed"].values, np.where(raw == 255, np.nan, raw / 2))
    assert recording["speed"].rate_hz == 100


def test_mdf_time_in_the_wrong_unit_is_not_believed(tmp_path):
    from asammdf import Signal

    writers.mdf(tmp_path / "log.mf4", [Signal(FIRST, SECONDS * 1e9, "g", f"acc_{a}") for a in "xy"])
    recording = read(tmp_path / "log.mf4")
    assert recording["acc_x"].rate_hz == pytest.approx(100)
    assert "implausible" in recording.warnings[0]
    assert read(tmp_path / "log.mf4", time_unit="us")["acc_x"].rate_hz == pytest.approx(0.1)
    writers.mdf(tmp_path / "slow.mf4", [Signal(FIRST, SECONDS * 2e10, "g", f"a{a}") for a in "xy"])
    assert read(tmp_path / "slow.mf4")["ax"].rate_hz == pytest.approx(5)


def test_a_bus_log_in_mdf_asks_for_its_database(tmp_path):
    writers.can_log(tmp_path / "bus.mf4")
    with pytest.raises(InputError, match=r"6,000 raw bus frames.*--dbc"):
        read(tmp_path / "bus.mf4")


def test_tdms_scaling_starts_time_channels_and_spectra(tmp_path):
    from nptdms import ChannelObject, TdmsWriter

    start = {"wf_increment": 0.5, "wf_start_time": np.datetime64("2024-05-01T10:00:00", "us")}
    linear = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear"}
    linear |= {"NI_Scale[0]_Linear_Slope": 2.0, "NI_Scale[0]_Linear_Y_Intercept": 1.0}
    ramp = np.arange(4.0)
    moments = np.datetime64("2024-05-01T10:00:07", "us") + np.array([0, 1, 3], "timedelta64[s]")
    with TdmsWriter(tmp_path / "log.tdms") as file:
        file.write_segment(
            [
                ChannelObject("fast", "scaled", ramp, start | linear),
                ChannelObject("fast", "late", ramp, start | {"wf_start_offset": 2.0}),
                ChannelObject("fast", "psd", ramp, {"wf_increment": 1.0, "wf_xunit_string": "Hz"}),
                ChannelObject("slow", "When", moments),
                ChannelObject("slow", "Load (kN)", ramp[:3]),
                ChannelObject("loose", "values", np.arange(9.0)),
            ]
        )
    recording = read(tmp_path / "log.tdms")
    np.testing.assert_array_equal(recording["fast/scaled"].values, [1, 3, 5, 7])
    np.testing.assert_array_equal(recording["fast/late"].time.seconds, [2, 2.5, 3, 3.5])
    np.testing.assert_array_equal(recording["slow/Load"].time.seconds, [7, 8, 10])
    assert recording["slow/Load"].unit == "kN"
    assert recording["loose/values"].time is None
    assert recording.started_at == datetime(2024, 5, 1, 10, tzinfo=UTC)
    assert "spectra (1): 'fast/psd'" in skipped(recording)


def test_matlab_rates_matrices_and_spectra(tmp_path):
    from scipy.io import savemat

    content = {"Fs": 250, "acc": np.column_stack([FIRST, SECOND]), "gain": 3, "place": [1, 2, 3]}
    content |= {"f": np.arange(129.0), "psd": np.ones(129), "photo": np.zeros((99, 99))}
    savemat(tmp_path / "log.mat", content)
    recording = read(tmp_path / "log.mat")
    assert recording.names == ("acc[0]", "acc[1]")
    assert recording["acc[1]"].rate_hz == 250
    np.testing.assert_array_equal(recording["acc[1]"].values, SECOND)
    assert all(name in skipped(recording) for name in ("gain", "place", "psd", "photo"))


def test_matlab_time_in_a_matrix_can_be_named(tmp_path):
    from scipy.io import savemat

    savemat(tmp_path / "log.mat", {"data": np.column_stack([SECONDS, FIRST])})
    assert read(tmp_path / "log.mat")["data[1]"].rate_hz is None
    assert read(tmp_path / "log.mat", time="data[0]")["data[1]"].rate_hz == 100


def test_matlab_7_3(tmp_path):
    import h5py

    with h5py.File(tmp_path / "log.mat", "w", userblock_size=512) as file:
        for name, values in (("time", SECONDS), ("first", FIRST)):
            file.create_dataset(name, data=values[None]).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "log.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert read(tmp_path / "log.mat")["first"].rate_hz == 100


def test_a_spectrum_in_uff_is_refused(tmp_path):
    writers.uff(tmp_path / "psd.uff", func_type=9)
    with pytest.raises(InputError, match="spectra"):
        read(tmp_path / "psd.uff")


def test_uff_sets_of_one_title_are_told_apart_by_place(tmp_path):
    writers.uff(tmp_path / "log.uff", id1="Run 1", rsp_node=7, rsp_dir=-3)
    assert read(tmp_path / "log.uff").names == ("Run 1 node 7 -Z", "Run 1 node 7 -Z #2")


def test_px4_units_and_roles(tmp_path):
    writers.ulog(
        tmp_path / "log.ulg",
        {
            "sensor_accel": {"z": FIRST, "error_count": SECOND},
            "vehicle_rates_setpoint": {"roll": FIRST},
            "vehicle_global_position": {"lat": FIRST},
            "payload": {"dose": FIRST},
        },
    )
    assert {c.name: (c.unit, c.role) for c in read(tmp_path / "log.ulg")} == {
        "sensor_accel.z": ("m/s²", "sensor"),
        "sensor_accel.error_count": (None, "status"),
        "vehicle_rates_setpoint.roll": (None, "setpoint"),
        "vehicle_global_position.lat": (None, "position"),
        "payload.dose": (None, None),
    }


def test_ulog_dropouts_are_reported(tmp_path):
    writers.ulog(path := tmp_path / "log.ulg")
    path.write_bytes(path.read_bytes() + writers.ulog_message(b"O", struct.pack("<H", 250)))
    assert "1 dropout, 250 ms" in read(path).warnings[0]


def standard_messages(types, header):
    vector, nine = types["geometry_msgs/msg/Vector3"], np.zeros(9)
    level = types["geometry_msgs/msg/Quaternion"](0, 0, 0, 1)
    for n in range(20):
        now = EPOCH_S + n / 10
        # This driver stamps by its own clock, and the messages arrive with jitter.
        imu = header(50 + n / 10), level, nine, vector(0, 0, n), nine, vector(0, 0, 9.8), nine
        yield "/imu", now + n % 2 / 50, types["sensor_msgs/msg/Imu"](*imu)
        yield "/cmd_vel", now, types["geometry_msgs/msg/Twist"](vector(1, 0, 0), vector(0, 0, 0))
        angles = np.array([n, -n], float)
        joints = header(0), ["hip", "knee"], angles, angles[:0], angles[:0]
        yield "/joints", now, types["sensor_msgs/msg/JointState"](*joints)
        picture = header(now), "jpeg", np.zeros(99, np.uint8)
        yield "/camera", now, types["sensor_msgs/msg/CompressedImage"](*picture)


@pytest.mark.parametrize("name", ["log.bag", "folder"])
def test_ros_units_roles_stamps_and_non_signals(name, tmp_path):
    writers.bag(tmp_path / name, standard_messages)
    recording = read(tmp_path / name)
    vertical = recording["/imu.linear_acceleration.z"]
    assert (vertical.unit, vertical.role, vertical.rate_hz) == ("m/s²", "sensor", 10)
    assert vertical.time.is_uniform
    assert recording.duration_s < 2
    assert recording["/cmd_vel.linear.x"].role == "setpoint"
    np.testing.assert_array_equal(recording["/joints.position[1]"].values, -np.arange(20))
    assert recording["/joints.position[1]"].rate_hz == pytest.approx(10)
    assert "'/camera'" in skipped(recording)
    assert not read(tmp_path / name, time="received")[vertical.name].time.is_uniform


RICH_DBC = """VERSION ""
BU_: ECU
BO_ 256 Paged: 2 ECU
 SG_ page M : 0|8@1+ (1,0) [0|0] "" ECU
 SG_ oil m0 : 8|8@1+ (1,-40) [0|0] "°C" ECU
 SG_ fuel m1 : 8|8@1+ (0.5,0) [0|0] "%" ECU
BO_ 2364540158 Engine: 2 ECU
 SG_ speed : 7|16@0+ (0.125,0) [0|0] "rpm" ECU
BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";
BA_DEF_DEF_ "VFrameFormat" "StandardCAN";
BA_ "VFrameFormat" BO_ 2364540158 3;
VAL_ 256 oil 255 "Not available" ;
"""


def test_can_multiplexing_invalid_values_j1939_and_bad_lines(tmp_path):
    (tmp_path / "bus.dbc").write_bytes(RICH_DBC.encode("cp1252"))
    frames = ["100#0082", "100#0164", "100#00FF", "100#0162", "100#0083", "100#01", "oops"]
    frames += ["0CF00400#1F40", "0CF00400#3E80", "100#R"]
    lines = [f"({n}.000000) can0 {frame}\n" for n, frame in enumerate(frames)]
    (tmp_path / "bus.log").write_text("".join(lines))
    recording = read(tmp_path / "bus.log", dbc=tmp_path / "bus.dbc")
    np.testing.assert_array_equal(recording["oil"].values, [90, np.nan, 91])
    np.testing.assert_array_equal(recording["fuel"].values, [50, 49])
    np.testing.assert_array_equal(recording["fuel"].time.seconds, [1, 3])
    np.testing.assert_array_equal(recording["speed"].values, [1000, 2000])
    assert (recording["oil"].unit, recording["page"].role) == ("°C", "status")
    assert "1 damaged line" in recording.warnings[0]
    assert "1 frame of Paged" in recording.warnings[1]


def test_asc_with_times_between_frames(tmp_path):
    (tmp_path / "bus.dbc").write_text(writers.DBC)
    head = "date Wed May 1 10:00:00.000 am 2024\nbase hex  timestamps relative\n"
    frame = " 0.250000 1  123  Rx   d 8 00 04 00 00 00 00 00 00\n"
    (tmp_path / "bus.asc").write_text(f"{head}internal events logged\n{frame * 5}")
    recording = read(tmp_path / "bus.asc", dbc=tmp_path / "bus.dbc")
    assert recording["first"].rate_hz == 4
    assert recording.started_at == datetime(2024, 5, 1, 10, 0, 0, 250_000)


@pytest.mark.parametrize(
    ("database", "cause"),
    [("nonsense", "not a CAN database"), (writers.DBC.replace("291", "5"), "ids are 0x123")],
    ids=["broken", "wrong"],
)
def test_a_wrong_database_is_named(database, cause, tmp_path):
    (tmp_path / "bus.dbc").write_text(database)
    writers.can_log(tmp_path / "bus.log")
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "bus.log", dbc=tmp_path / "bus.dbc")


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    writers.ulog(tmp_path / "log.ulg")
    monkeypatch.setitem(sys.modules, "pyulog", None)
    with pytest.raises(UnshakenError, match="pip install pyulog"):
        read(tmp_path / "log.ulg")


def test_a_cut_off_wav_says_how_much_is_missing(tmp_path):
    writers.audio(path := tmp_path / "log.wav")
    path.write_bytes(path.read_bytes()[:-4000])
    assert "20 s of 30 s can be read; 1,000 samples are missing" in read(path).warnings[0]


@pytest.mark.parametrize("name", ["memo.m4a", "memo.webm", "memo.mp3"])
def test_a_tone_survives_a_voice_memo(name, tmp_path):
    import av

    tone = (0.5 * np.sin(2 * np.pi * 440 * np.arange(96_000) / 48_000)).astype(np.float32)
    if name.endswith("mp3"):
        soundfile.write(tmp_path / name, tone, 48_000)
    else:
        with av.open(tmp_path / name, "w") as file:
            stream = file.add_stream("aac" if "m4a" in name else "libopus", 48_000, layout="mono")
            frame = av.AudioFrame.from_ndarray(tone[None], format="fltp", layout="mono")
            frame.sample_rate, frame.pts = 48_000, 0
            file.mux(stream.encode(frame) + stream.encode())
    (channel,) = recording = read(tmp_path / name, start_s=0.5, end_s=1.5)
    assert not recording.warnings
    assert np.abs(np.fft.rfft(channel.values[:48_000])).argmax() == 440
    assert channel.values.std() == pytest.approx(0.5 / 2**0.5, rel=0.1)


def test_a_workbook_with_titles_dates_and_several_sheets(tmp_path):
    tiny = [1.23456789012e-10, 2e-12, -3e-11]
    rows = [[(45413 + (36000 + n) / 86400, 1), value] for n, value in enumerate(tiny)]
    clocks = [[((36000 + n) / 86400, 2), n] for n in range(3)]
    sheets = {
        "Notes": [["Measured on the bench"]],
        "Run": [["Strain test"], [], ["When", "strain"], [None, "m/m"], *rows],
        "Climate": [["Time", "RH [%]"], *clocks],
    }
    writers.workbook(tmp_path / "log.xlsx", sheets)
    recording = read(tmp_path / "log.xlsx")
    assert [(c.name, c.unit, c.rate_hz) for c in recording] == [
        ("strain", "m/m", 1),
        ("Climate/RH", "%", 1),
    ]
    np.testing.assert_array_equal(recording["strain"].values, tiny)
    assert recording.started_at == datetime(2024, 5, 1, 10)
    assert recording.duration_s == 2
    climate = read(tmp_path / "log.xlsx", sheet="climate")
    assert (climate.names, climate.started_at) == (("RH",), time(10))
    with pytest.raises(InputError, match="no sheet 'x'; it has 'Notes', 'Run', 'Climate'"):
        read(tmp_path / "log.xlsx", sheet="x")


def test_a_phone_export_has_one_clock_and_a_bad_member_costs_only_itself(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, start in (("Accelerometer", 0), ("../Gyroscope", 2)):
            rows = "".join(f"{(EPOCH_S + start + n) * 10**9},{n}\n" for n in range(3))
            archive.writestr(f"{name}.csv", "time,x\n" + rows)
        archive.writestr("Annotation.csv", "")
        archive.writestr("Metadata.csv", "version,device\n3,phone\n")
    recording = read(tmp_path / "export.zip")
    assert sorted(recording.names) == ["Accelerometer/x", "Gyroscope/x"]
    assert recording["Gyroscope/x"].time.start_s == 2
    assert recording.warnings[0].endswith("left out Annotation: the file is empty")
    assert [path.name for path in tmp_path.iterdir()] == ["export.zip"]


def test_ide_has_its_recorders_wall_clock(tmp_path):
    writers.ide(tmp_path / "log.ide")
    recording = read(tmp_path / "log.ide")
    assert recording.started_at == datetime.fromtimestamp(EPOCH_S, UTC)
    assert len(recording["first"]) == COUNT


@pytest.mark.parametrize(
    "conversion",
    [
        {"val_0": 255, "text_0": b"SNA", "default_addr": {"a": 0.5, "b": 0}},
        {"lower_0": 254, "upper_0": 255, "text_0": b"Error", "default_addr": {"a": 0.5, "b": 0}},
    ],
)
def test_mdf_values_named_as_not_available_are_missing(conversion, tmp_path):
    from asammdf import Signal

    raw = np.array([2, 255, 6], np.uint8)
    writers.mdf(tmp_path / "log.mf4", [Signal(raw, SECONDS[:3], "km/h", "speed", conversion)])
    np.testing.assert_array_equal(read(tmp_path / "log.mf4")["speed"].values, [1, np.nan, 3])


def test_an_mdf_channel_flagged_wholly_invalid_is_skipped(tmp_path):
    from asammdf import MDF, Signal

    with MDF(version="4.10") as file:
        file.append([Signal(FIRST, SECONDS, name=name) for name in ("broken", "sound")])
        file.groups[0].channels[1].flags |= 1
        file.save(tmp_path / "log.mf4")
    assert read(tmp_path / "log.mf4").names == ("sound",)


@pytest.mark.parametrize("name", ["bus.mf4", "log.blf"])
def test_a_dbc_names_missing_values_in_any_bus_log(name, tmp_path):
    writers.can_log(tmp_path / name)
    (tmp_path / "bus.dbc").write_text(writers.DBC + 'VAL_ 291 first 0 "SNA" ;\n')
    values = read(tmp_path / name, dbc=tmp_path / "bus.dbc")["first"].values
    np.testing.assert_array_equal(values, np.where(FIRST == 0, np.nan, FIRST))


def test_matlab_times_are_matched_by_name_and_a_shaft_rate_is_no_sample_rate(tmp_path):
    from scipy.io import savemat

    pairs = {"t_acc": SECONDS, "acc": FIRST, "t_gyro": SECONDS / 4, "gyro": SECOND}
    savemat(tmp_path / "log.mat", pairs | {"rig": {"sr": 512, "rate": 25, "de_time": FIRST[:99]}})
    rates = {channel.name: channel.rate_hz for channel in read(tmp_path / "log.mat")}
    assert rates == {"acc": 100, "gyro": 400, "rig.de_time": 512}


def test_garbled_asc_lines_cost_only_themselves(tmp_path):
    lines = [f"{n / 10:.6f} 1  123  Rx   d 8 0{n} 04 00 00 00 00 00 00\n" for n in range(9)]
    lines[3], lines[6] = lines[3].replace("04", "0?"), lines[6][5:]
    lines.append("0.950000 1  Statistic: D 9 R 0 XD 0 XR 0 E 0 O 0 B 0.10%\n")
    head = "date Thu Mar 14 01:05:07.000 pm 2024\nbase hex  timestamps absolute\n"
    (tmp_path / "log.asc").write_text(head + "".join(lines))
    (tmp_path / "bus.dbc").write_text(writers.DBC)
    recording = read(tmp_path / "log.asc", dbc=tmp_path / "bus.dbc")
    np.testing.assert_array_equal(recording["first"].values * 1024 - 1024, [0, 1, 2, 4, 5, 7, 8])
    assert "left out 2 damaged lines" in recording.warnings[0]


@pytest.mark.parametrize("name", ["log.bag", "bare.mcap"])
def test_a_cut_off_bag_gives_the_messages_before_the_cut(name, tmp_path):
    def long_notes(types, header):
        for seconds, first in zip(EPOCH_S + SECONDS, FIRST, strict=True):
            yield "/probe", seconds, types["rig/msg/Probe"](header(seconds), first, 0, "x" * 1500)

    whole = tmp_path / name if name == "log.bag" else tmp_path / "folder"
    writers.bag(whole, long_notes, storage="MCAP")
    data = (whole if whole.is_file() else next(whole.glob("*.mcap"))).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 3 // 4])
    recording = read(tmp_path / name)
    values = recording["/probe.first"].values
    assert COUNT / 2 < len(values) < COUNT
    np.testing.assert_array_equal(values, FIRST[: len(values)])
    assert "before its index" in recording.warnings[0]


def test_px4_marks_invalid_values_by_their_stamp(tmp_path):
    fields = b"uint64_t timestamp;int32_t baro_timestamp_relative;float baro_alt_meter;"
    layout = b"sensor_combined:" + fields
    parts = [b"ULog\x01\x12\x35\x01" + bytes(8), writers.ulog_message(b"F", layout)]
    parts.append(writers.ulog_message(b"A", bytes(3) + b"sensor_combined"))
    for stamp, relative in enumerate([0x7FFFFFFF, -5, -9], 1):
        parts.append(writers.ulog_message(b"D", struct.pack("<HQif", 0, stamp * 4000, relative, 7)))
    (tmp_path / "log.ulg").write_bytes(b"".join(parts))
    values = read(tmp_path / "log.ulg")["sensor_combined.baro_alt_meter"].values
    np.testing.assert_array_equal(values, [np.nan, 7, 7])


def test_px4_messages_in_a_ros_bag_have_their_units(tmp_path):
    def accelerations(types, header):
        for seconds, first in zip(EPOCH_S + SECONDS[:9], FIRST, strict=False):
            yield "/fmu/out/accel", seconds, types["px4_msgs/msg/SensorAccel"](first)

    writers.bag(tmp_path / "bag", accelerations)
    assert [(c.unit, c.role) for c in read(tmp_path / "bag")] == [("m/s²", "sensor")]


def test_mdf_records_that_are_stated_but_not_stored_are_not_made_up(tmp_path):
    from asammdf import MDF, Signal

    values = np.arange(100.0)
    with MDF() as file:
        file.append([Signal(values, values / 10, "g", "a")])
        data = bytearray(file.save(tmp_path / "log.mf4").read_bytes())
    length_at, kept_bytes = data.index(b"##DT") + 8, 24 + 60 * 16
    data[length_at : length_at + 8] = kept_bytes.to_bytes(8, "little")
    (tmp_path / "log.mf4").write_bytes(data)
    recording = read(tmp_path / "log.mf4")
    np.testing.assert_array_equal(recording["a"].values, values[:60])
    assert "60 of its 100 records" in recording.warnings[0]
