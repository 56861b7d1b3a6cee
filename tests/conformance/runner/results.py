"""What became of a case, whether that is acceptable, and the file that keeps the results of a run."""

import csv
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .errors import RunnerError
from .patterns import Pattern, read_lines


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
        for line in read_lines(path):
            pattern, _, reason = line.partition(":")
            if not reason.strip():
                raise RunnerError(f"{path}: '{line}' gives no reason; write 'pattern: reason'")
            self._entries.append((Pattern(pattern.strip()), reason.strip()))

    def reason(self, case: str) -> str:
        return next((reason for pattern, reason in self._entries if pattern.matches(case)), "")


_COLUMNS = ["case", "status", "message", "seconds"]


def write_results(path: Path, results: list[Result]) -> None:
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS)
        writer.writerows([result.case, result.status, result.message, f"{result.seconds:.3f}"] for result in results)


def read_results(path: Path) -> list[Result]:
    with open(path, newline="", errors="replace") as file:
        try:
            rows = list(csv.reader(file))
            if rows[:1] == [_COLUMNS]:
                return [Result(case, status, message, float(seconds)) for case, status, message, seconds in rows[1:]]
        except (ValueError, csv.Error):
            pass
    raise RunnerError(f"{path} is not the results.csv of an earlier run")
