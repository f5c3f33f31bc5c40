"""The folder that `check` writes."""

import hashlib
import json
import re
from pathlib import Path

from unshaken.core.files import PathLike, refuse_to_replace, write_text
from unshaken.report.check.findings_files import CSV, JSON, write_findings
from unshaken.report.check.recording_page import recording_page
from unshaken.report.check.summary import Summary
from unshaken.workflows.check import CheckResult

# With several logs, `REPORT` is the fleet page and their own reports are in `RECORDINGS`.
REPORT, RECORDINGS = "report.html", "recordings"
FILES = (REPORT, JSON, CSV)
_NAME_BYTES = 200  # file systems allow 255


def write_check(result: CheckResult, folder: PathLike, *, summary: Summary | None = None) -> Path:
    """Write `report.html`, `findings.json` and `findings.csv`, and return the report's path.

    >>> write_check(unshaken.check("drive.csv"), "drive-report")
    """
    for name in FILES:
        refuse_to_replace(Path(folder, name), [result.source])
    told = summary or Summary.of(result)
    write_text(Path(folder, REPORT), recording_page(result, told))
    document = json.dumps(told.document, indent=1)
    write_findings(Path(folder), lambda: [document], errors=())
    return Path(folder, REPORT)


def safe_name(source: str) -> str:
    """A log's name as part of a path on any system. Other scripts stay, or names would clash."""
    stem = Path(Path(source).name.removesuffix(".gz")).stem
    name = re.sub(r"[^A-Za-z0-9.\u00a1-\ud7ff\ue000-\U0010ffff-]+", "_", stem)
    return name.encode()[:_NAME_BYTES].decode(errors="ignore").strip("_-.") or "log"


def unique_name(source: str) -> str:
    """Logs in different folders often share a name, in a fleet by the hundred."""
    digest = hashlib.sha256(source.encode(errors="backslashreplace")).hexdigest()[:12]
    return f"{safe_name(source)}-{digest}"
