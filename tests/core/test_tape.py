import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from unshaken import Channel, TimeBase
from unshaken.core.tape import Backlog, Tape


def rows(seconds, **columns):
    time = TimeBase.stamped(seconds)
    return [Channel(name, values, time=time) for name, values in columns.items()]


def held(tape):
    return {
        c.name: (c.time.seconds.tolist(), np.nan_to_num(c.values, nan=-1).tolist())
        for c in tape.channels()
    }


@given(st.lists(st.integers(-30, 30)))
def test_a_backlog_is_a_list_whose_views_never_change(steps):
    backlog, naive, views = Backlog(), [], []
    for number, step in enumerate(steps):
        if step < 0:
            backlog.drop(-step)
            del naive[:-step]
        else:
            backlog.append(np.arange(step) + 100.0 * number)
            naive += range(100 * number, 100 * number + step)
        views.append((backlog.values, list(naive)))
    assert all(view.tolist() == expected for view, expected in views)


def test_channels_that_come_late_or_skip_a_chunk_are_blank_there():
    tape = Tape()
    for chunk in (rows([0], a=[1]), rows([1], a=[2], b=[5]), rows([2], b=[6])):
        tape.append(chunk)
    assert held(tape) == {"a": ([0, 1, 2], [1, 2, -1]), "b": ([0, 1, 2], [-1, 5, 6])}


def test_a_channel_that_leaves_its_clock_takes_its_past_along():
    tape = Tape()
    tape.append(rows([0], a=[1], b=[5]))
    tape.append(rows([1], a=[2]) + rows([1.5], b=[6]))
    tape.append(rows([2], a=[3]))
    assert held(tape) == {"a": ([0, 1, 2], [1, 2, 3]), "b": ([0, 1.5], [5, 6])}


def test_a_whole_file_is_not_copied_and_can_be_continued():
    whole, tape = Channel.uniform("a", np.arange(4.0), rate_hz=2), Tape()
    tape.append([whole])
    (kept,) = tape.channels()
    assert kept.time is whole.time
    assert np.shares_memory(kept.values, whole.values)
    tape.tables[0].drop(3)
    tape.append(rows([2], a=[4]))
    assert held(tape) == {"a": ([1.5, 2], [3, 4])}
