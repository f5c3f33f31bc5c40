from dataclasses import astuple

import numpy as np
import pytest

from unshaken import InputError, shocks
from unshaken.shocks.vertical import find_verticals


@pytest.mark.parametrize(
    ("rate_hz", "chunk_s", "duration_s", "seconds"),
    [(50, 0.02, None, 90), (104.26, 1.7, 1.4, 400), (512, 33, None, 700), (200, 5, 8, 120)],
)
def test_chunks_give_the_batch_answer_within_the_look_ahead(rate_hz, chunk_s, duration_s, seconds):
    recording = shocks.simulate_ride(seconds, rate_hz=rate_hz, rms=1).to_recording()
    batch = shocks.detect(recording, duration_s=duration_s).shocks
    values = find_verticals(recording).only().stretches[0].values
    calibration = shocks.calibrate([values], rate_hz=rate_hz, unit="m/s²", duration_s=duration_s)
    stream, live = shocks.ShockStream(calibration, channel="accel_z"), []
    size = round(chunk_s * rate_hz)
    for first in range(0, len(values), size):
        new = stream.update(values[first : first + size])
        assert all(first / rate_hz - shock.start_s <= stream.look_ahead_s for shock in new)
        live += new
    live += stream.finish()
    assert len(live) == len(batch) > 3
    for one, other in zip(live, batch, strict=True):
        assert astuple(one) == pytest.approx(astuple(other), abs=1e-4)
    assert stream.finish() == []


def test_a_stream_holds_a_bounded_time():
    values = shocks.simulate_ride(30, rate_hz=50).acceleration
    stream = shocks.ShockStream(shocks.calibrate([values], rate_hz=50))
    for _ in range(40):
        stream.update(values)
    assert stream.look_ahead_s < 20
    assert stream._held < 2 * 50 * stream.look_ahead_s


def test_a_stream_refuses_a_missing_value_and_may_end_empty():
    stream = shocks.ShockStream(shocks.calibrate([np.sin(np.arange(500))], rate_hz=50))
    with pytest.raises(InputError, match="missing"):
        stream.update([0, np.nan])
    assert stream.update([]) == stream.finish() == []
