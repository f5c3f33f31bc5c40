"""The sound in the containers that phones and browsers record, through PyAV."""

from pathlib import Path

import numpy as np

from unshaken.core.errors import import_extra
from unshaken.core.wording import duration
from unshaken.formats.draft import Draft

# FFmpeg would otherwise take a playlist too, and open the files or addresses in it.
_CONTAINERS = {"format_whitelist": "mov,mp4,m4a,3gp,3g2,mj2,matroska,webm,aac"}
# Encoders pad the start and end of a recording by a frame or two.
_PADDING_S = 0.25


def load(path: Path, draft: Draft) -> None:
    av = import_extra("av", purpose="reading .m4a and .webm", install="av")
    with path.open("rb") as raw, av.open(raw, options=_CONTAINERS) as file:
        if not file.streams.audio:
            raise draft.error("it has no sound")
        stream = file.streams.audio[0]
        rate_hz, blocks, count, is_damaged = stream.rate, [], 0, False
        needed = draft.options.samples_needed(rate_hz)
        as_floats = av.AudioResampler(format="fltp")
        try:
            for frame in file.decode(stream):
                blocks += [part.to_ndarray() for part in as_floats.resample(frame)]
                rate_hz, count = frame.sample_rate, count + frame.samples
                draft.require_room(count * len(frame.layout.channels), bytes_each=16)
                if count >= needed:
                    break
        except av.FFmpegError:
            is_damaged = True
        stated_s = float((stream.duration or 0) * stream.time_base)
    if not blocks:
        raise draft.error("no sound can be decoded; it may be cut off or damaged")
    if is_damaged or (count < needed and stated_s > 1.05 * count / rate_hz + _PADDING_S):
        draft.warn(f"cut off or damaged: only the first {duration(count / rate_hz)} can be read")
    base = draft.timeline.uniform("time", count, rate_hz)
    for number, values in enumerate(np.concatenate(blocks, axis=1), 1):
        if draft.wants(name := f"channel {number}"):
            draft.add(name, values, None, base)
    draft.assume("Values are shares of full scale, after lossy compression.")
