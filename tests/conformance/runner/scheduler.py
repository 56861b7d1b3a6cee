"""Spreads cases over deqp-vk processes, and starts a new one for the rest after a crash or a hang."""

import itertools
import math
import sys
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from .patterns import group_of
from .process import Setup, run_once
from .results import ExpectedFailures, Result, Verdict

_SMALLEST_BATCH = 50


def make_batches(cases: list[str], jobs: int) -> list[list[str]]:
    """A process pays seconds for each group that it touches, so a batch is as much of one group as balance allows."""
    size = len(cases) if jobs == 1 else max(_SMALLEST_BATCH, math.ceil(len(cases) / (4 * jobs)))
    groups = (list(members) for _, members in itertools.groupby(sorted(cases), key=group_of))
    return [group[start:start + size] for group in groups for start in range(0, len(group), size)]


class Run:
    def __init__(self, setup: Setup, expected: ExpectedFailures, max_failures: int | None) -> None:
        self._setup = setup
        self._expected = expected
        self._max_failures = max_failures
        self._lock = threading.Lock()
        self._failures = 0
        self.results: dict[str, Result] = {}
        self.stop = threading.Event()

    def _record(self, result: Result) -> None:
        result.excuse = self._expected.reason(result.case)
        with self._lock:
            self.results[result.case] = result
            self._failures += result.verdict == Verdict.FAIL
            if self._failures == self._max_failures:
                self.stop.set()

    def _run_batch(self, cases: list[str]) -> None:
        while cases and not self.stop.is_set():
            run_once(self._setup, cases, self._record, self.stop)
            remaining = [case for case in cases if case not in self.results]
            if len(remaining) == len(cases) and not self.stop.is_set():
                for case in remaining:
                    self._record(Result(case, "Missing", "deqp-vk has no such case"))
                return
            cases = remaining

    def execute(self, cases: list[str], jobs: int, time_limit: float) -> None:
        start = time.monotonic()
        terminal = sys.stderr.isatty()
        with ThreadPoolExecutor(jobs) as pool:
            futures = [pool.submit(self._run_batch, batch) for batch in make_batches(cases, jobs)]
            try:
                while (left := start + time_limit - time.monotonic()) > 0:
                    done, pending = wait(futures, min(left, 0.5 if terminal else 60), FIRST_EXCEPTION)
                    for future in done:
                        future.result()
                    if not pending:
                        break
                    print(f"{len(self.results)}/{len(cases)} cases, {self._failures} failed, "
                          f"{time.monotonic() - start:.0f} s", end="\r" if terminal else "\n", file=sys.stderr)
            finally:
                self.stop.set()
                if terminal:
                    print("\x1b[K", end="", file=sys.stderr, flush=True)
