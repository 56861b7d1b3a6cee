"""One deqp-vk process: its command line, and the results that its output and its end amount to."""

import collections
import contextlib
import fcntl
import itertools
import os
import re
import select
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from .errors import RunnerError
from .patterns import PACKAGE, group_of
from .results import DEQP_STATUS, Result

# Between cases deqp-vk builds its tree of tests, which takes a while for the large groups.
_TREE_SECONDS = 600
_KEPT_LINES = 30
_START = re.compile(rf"Test case '{PACKAGE}(.*)'\.\.$")
_END = re.compile(rf"  ({DEQP_STATUS}) \((.*?)\)?$")


@dataclass
class Setup:
    deqp: Path
    environment: dict[str, str]
    timeout: float
    cache: Path
    logs: Path | None  # Where full logs go, if they are wanted.


@contextlib.contextmanager
def _shader_cache(folder: Path, group: str) -> Iterator[Path]:
    """dEQP's cache of compiled GLSL. Two processes would corrupt one file, so each takes the first free one."""
    for slot in itertools.count():
        path = folder / f"shaders-{group}-{slot}.bin"
        with open(path, "ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield path
            return


def _log_options(setup: Setup, first_case: str) -> list[str]:
    if setup.logs:
        return [f"--deqp-log-filename={setup.logs / first_case[:200]}.qpa"]
    parts = ["images", "shader-sources", "decompiled-spirv", "flush"]
    return [f"--deqp-log-filename={os.devnull}"] + [f"--deqp-log-{part}=disable" for part in parts]


def _describe_exit(status: int) -> str:
    return (signal.strsignal(-status) or f"signal {-status}") if status < 0 else f"exit status {status}"


class _Transcript:
    """Follows the output. A result is held back until the next case starts, as a crash in between belongs to it."""

    def __init__(self, report: Callable[[Result], None]) -> None:
        self._report = report
        self._output: collections.deque[str] = collections.deque(maxlen=_KEPT_LINES)
        self._result: Result | None = None
        self.running = False
        self.since = time.monotonic()

    def feed(self, line: str) -> None:
        if start := _START.search(line):
            if self._result:
                self._report(self._result)
            self._result = Result(start[1], "Crash", "deqp-vk printed no result")
            self._output.clear()
            self.running, self.since = True, time.monotonic()
        elif self.running and (end := _END.search(line)):
            self._close(end[1], end[2])
        elif line.strip():
            self._output.append(line[:1000])

    def _close(self, status: str, message: str) -> None:
        assert self._result is not None
        now = time.monotonic()
        self._result = Result(self._result.case, status, message, now - self.since, "\n".join(self._output))
        self.running, self.since = False, now

    def finish(self, exit_status: int, timed_out: bool) -> None:
        # deqp-vk exits with 1 when a case has failed.
        abnormal = timed_out or exit_status not in (0, 1)
        cause = "no result in time" if timed_out else _describe_exit(exit_status)
        if self._result is None:
            if abnormal or not any("Test run totals" in line for line in self._output):
                raise RunnerError(f"deqp-vk ended before its first case ({cause}):\n" + "\n".join(self._output))
            return
        if self.running or abnormal:
            self._close("Timeout" if timed_out else "Crash", cause if self.running else f"{cause}, after the case")
        self._report(self._result)


def _follow(pipe: int, transcript: _Transcript, timeout: float, stop: threading.Event) -> bool:
    """Feeds the transcript until the output ends (true), or time runs out or the run is stopped (false)."""
    partial = b""
    while not stop.is_set():
        if select.select([pipe], [], [], 0.1)[0]:
            data = os.read(pipe, 1 << 16)
            if not data:
                transcript.feed(partial.decode(errors="replace"))
                return True
            *lines, partial = (partial + data).split(b"\n")
            for line in lines:
                transcript.feed(line.decode(errors="replace"))
        if time.monotonic() - transcript.since > (timeout if transcript.running else _TREE_SECONDS):
            break
    return False


def run_once(setup: Setup, cases: list[str], report: Callable[[Result], None], stop: threading.Event) -> None:
    """Runs cases of one group until they are done, or one of them ends the process."""
    with tempfile.NamedTemporaryFile("w") as case_list, _shader_cache(setup.cache, group_of(cases[0])) as shaders:
        case_list.writelines(f"{PACKAGE}{case}\n" for case in cases)
        case_list.flush()
        command = [str(setup.deqp), f"--deqp-caselist-file={case_list.name}", f"--deqp-shadercache-filename={shaders}",
                   "--deqp-shadercache-truncate=disable", "--deqp-duplicate-case-name-check=disable",
                   *_log_options(setup, cases[0])]
        transcript = _Transcript(report)
        with subprocess.Popen(command, cwd=setup.deqp.parent, env=setup.environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            assert process.stdout is not None
            ended = _follow(process.stdout.fileno(), transcript, setup.timeout, stop)
            if not ended:
                process.kill()
        if not stop.is_set():
            transcript.finish(process.returncode, timed_out=not ended)
