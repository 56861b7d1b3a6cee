"""What became of a case, whether that is acceptable, and the file that keeps the results of a run."""

import csv
import io
import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Iterator

from .errors import RunnerError
from .patterns import Pattern, checked_name
from .text import read_lines, read_text

DEQP_STATUS = r"Pass|Fail|NotSupported|\w+Warning|\w+Error|Waiver|DeviceLost|Timeout|Crash"


class Verdict(Enum):
    PASS = "pass"
    UNSUPPORTED = "unsupported"
    EXPECTED = "expected"
    FAIL = "fail"


@dataclass
class Result:
    case: str
    status: str  # dEQP's own word, or Crash, Timeout or Missing.
    message: str
    seconds: float = 0
    output: str = ""  # What the driver and the test printed meanwhile.
    excuse: str = ""  # The reason in the list of expected failures, if the case is there.

    @property
    def verdict(self) -> Verdict:
        if self.status in ("Pass", "Waiver") or self.status.endswith("Warning"):
            return Verdict.PASS
        if self.status == "NotSupported":
            return Verdict.UNSUPPORTED
        return Verdict.EXPECTED if self.excuse else Verdict.FAIL


class ExpectedFailures:
    """Reads lines of the form `pattern: reason`."""

    def __init__(self, path: Path) -> None:
        self._entries = []
        for number, line in read_lines(path):
            pattern, _, reason = line.partition(":")
            if not reason.strip():
                raise RunnerError(f"{path}:{number}: {line[:100]!r} gives no reason; write 'pattern: reason'")
            self._entries.append((Pattern(checked_name(pattern.strip(), path, number)), " ".join(reason.split())))

    def reason(self, case: str) -> str:
        return next((reason for pattern, reason in self._entries if pattern.matches(case)), "")


_COLUMNS = ["case", "status", "message", "seconds"]


def write_results(path: Path, results: list[Result]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS)
        writer.writerows([result.case, result.status, result.message, f"{result.seconds:.3f}"] for result in results)


def _read_table(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the header, with their line numbers. A spreadsheet may have saved the file again."""
    text = read_text(path)
    csv.field_size_limit(len(text) + 1)
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        headers = ([cell.strip().lower() for cell in row] for row in reader)
        if header := next((names for names in headers if {"case", "status"} <= set(names)), None):
            rows = ([cell.strip() for cell in row] for row in reader)
            return ((reader.line_num, dict(zip(header, row))) for row in rows if any(row))
    raise RunnerError(f"{path} is not the results.csv of an earlier run: no row names the columns 'case' and 'status'")


def read_results(path: Path) -> list[Result]:
    """Leaves out the times, which no report of a later run uses."""
    results = []
    for number, row in _read_table(path):
        case, status = checked_name(row.get("case", ""), path, number), row.get("status", "")
        if not re.fullmatch(f"{DEQP_STATUS}|Missing", status):
            raise RunnerError(f"{path}:{number}: {status[:100]!r} is not a status such as Pass, Fail or NotSupported")
        results.append(Result(case, status, row.get("message", "")))
    return results
