from contextlib import contextmanager

import numpy as np
from asammdf import MDF, Signal


@contextmanager
def stage(folder):
    seconds = np.arange(9000) / 100
    with MDF() as file:
        file.append([Signal(np.sin(seconds), seconds, "m/s²", name) for name in ("acc_z", "sway")])
        file.save(folder / "drive.mf4")
    rows = (f"{250 * n},{n % 3},{n % 5}\n" for n in range(100))
    (folder / "rig.csv").write_text("time,acc_x,acc_y\n" + "".join(rows))
    (folder / "labels.csv").write_text("Channel;Start [ms]\nacc_z;1500\n")
    yield
