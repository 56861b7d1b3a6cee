#!/usr/bin/env python3
"""Measures what Pumice's threads cost where they cannot help: on small frames with pauses between them, on tiny
commands, and in many processes at once. Each figure is a ratio to the same run with PUMICE_THREADS=1."""

import argparse
import concurrent.futures
import statistics
import sys
from collections.abc import Callable

from driver import Case, Driver, Measurement, add_program_arguments, print_heading, print_line

THREADS = (2, 8, 64)
PROCESSES = 8
SMALL_FRAMES = [Case("overhead/small-frame"), Case("graphics/interface", "256x256"), Case("graphics/lit", "128x128")]
TINY_COMMANDS = [Case("overhead/tiny-dispatches"), Case("overhead/tiny-passes"), Case("overhead/tiny-copies")]
HEAVY_WORK = [Case("graphics/lit", "640x360"), Case("graphics/interface", "256x256"), Case("compute/sort")]


class Runs:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments

    def _run(self, case: Case, threads: int, *options: str) -> Measurement:
        driver = Driver("pumice", self.arguments.icd, {"PUMICE_THREADS": str(threads)})
        result = driver.measure(self.arguments.program, case, *options)
        if result.problem:
            sys.exit(f"{case}: {result.problem}")
        return result

    def cpu_of_paused_frames(self, case: Case, threads: int) -> float:
        return self._run(case, threads, "--pause", "5", "--least-steps", "100", "--seconds", "0.1").cpu_ms

    def time(self, case: Case, threads: int) -> float:
        return self._run(case, threads, "--seconds", "0.3").ms

    def steps_of_processes(self, case: Case, threads: int) -> float:
        with concurrent.futures.ThreadPoolExecutor(PROCESSES) as pool:
            return sum(pool.map(lambda _: self._run(case, threads, "--seconds", "2").steps, range(PROCESSES)))

    def compare(self, title: str, cases: list[Case], counts: tuple[int, ...],
                measure: Callable[[Case, int], float]) -> None:
        print_heading([title, "on one", *(f"on {count or 'all cores'}" for count in counts)])
        for case in cases:
            rounds = [[measure(case, count) for count in (1, *counts)] for _ in range(self.arguments.rounds)]
            one, *others = (statistics.median(column) for column in zip(*rounds))
            print_line([str(case), f"{one:.3f}", *(f"{other / one:.2f}" for other in others)])
        print()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_arguments(parser)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N",
                        help="the median counts (default: %(default)s)")
    runs = Runs(parser.parse_args())
    runs.compare("CPU ms of frames 5 ms apart", SMALL_FRAMES, THREADS, runs.cpu_of_paused_frames)
    runs.compare("ms of tiny commands", TINY_COMMANDS, THREADS, runs.time)
    runs.compare(f"steps of {PROCESSES} processes", HEAVY_WORK, (0,), runs.steps_of_processes)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
