#!/usr/bin/env python3
"""Predicts how many times faster Pumice runs each scene on many cores than on one, by replaying its recorded tasks.
It needs two free cores, on which it measures the costs of waking and stealing, and checks its two-thread prediction.

The times are those of the driver's submissions. The predictions leave out memory bandwidth and shared caches."""

import argparse
import collections
import statistics
import sys
import tempfile
from pathlib import Path

from driver import Case, Driver, add_common_arguments, choose_cases, print_heading, print_line
from replay import Costs, Prediction, Replay, Span, measure_costs, read_timeline

GROUPS = ("graphics", "compute")


class Recorder:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.file = arguments, folder / "timeline.json"

    def record(self, case: Case, threads: int, words: str, *options: str) -> tuple[list[Span], int]:
        """Also gives how many of the last submissions are steady steps. Earlier ones set up, compile and learn."""
        settings = {"PUMICE_THREADS": str(threads), "PUMICE_DEBUG": words, "PUMICE_TRACE_FILE": str(self.file)}
        result = Driver("pumice", self.arguments.icd, settings).measure(
            self.arguments.program, case, "--seconds", str(self.arguments.seconds), "--least-steps", "6", *options)
        if result.problem:
            raise ValueError(f"{case}: {result.problem}")
        return read_timeline(self.file), result.steps // 2

    def measure(self, case: Case, threads: int) -> float:
        spans, steady = self.record(case, threads, "trace")
        times = [span.duration for span in spans if span.name == "submission"]
        return statistics.median(times[-steady:])

    def predict(self, case: Case, threads: int, costs: Costs) -> Prediction:
        spans, steady = self.record(case, threads, "trace,serial-tasks")
        predictions = Replay(costs).run(spans)[-steady:]
        return sorted(predictions, key=lambda prediction: prediction.time)[len(predictions) // 2]


def describe_path(prediction: Prediction) -> str:
    parts = [f"{name} {100 * time / prediction.time:.0f}%" for name, time in prediction.path.most_common(4)
             if time > 0.02 * prediction.time]
    return ", ".join(parts) + f"; longest task {100 * prediction.longest_task / prediction.time:.0f}%"


def core_counts(text: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(word.isdecimal() and 2 <= int(word) <= 1024 for word in words):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of numbers from 2 to 1024")
    return [int(word) for word in words]


def report(recorder: Recorder, cases: list[Case], cores: list[int], rounds: int) -> None:
    costs = measure_costs([recorder.record(Case("compute/sort"), 2, "trace")[0],
                           recorder.record(Case("compute/nbody"), 2, "trace", "--pause", "2")[0]])
    print("Measured costs in microseconds:", ", ".join(f"{name} {cost:.2f}" for name, cost in vars(costs).items()))
    columns = ["2 measured", *(f"{count} predicted" for count in (2, *cores))]
    print_heading(["speed-up", "ms on one", *columns, f"critical path on {cores[-1]}"])
    groups = collections.defaultdict(list)
    for case in cases:
        # Noise only ever adds time, so the best round counts.
        one, two = (min(recorder.measure(case, threads) for _ in range(rounds)) for threads in (1, 2))
        predictions = [min((recorder.predict(case, count, costs) for _ in range(rounds)), key=lambda each: each.time)
                       for count in (2, *cores)]
        row = [one / two, *(one / prediction.time for prediction in predictions)]
        groups[f"{case.group}@{case.size}".rstrip("@")].append(row)
        print_line([str(case), f"{one / 1000:.2f}", *(f"{ratio:.2f}x" for ratio in row),
                    describe_path(predictions[-1])])
    print()
    print_heading(["geometric mean", "scenes", *columns])
    for group, rows in groups.items():
        print_line([group, str(len(rows)), *(f"{statistics.geometric_mean(column):.2f}x" for column in zip(*rows))])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, sizes="1920x1080,256x256")
    parser.add_argument("--cores", type=core_counts, default="16,64", metavar="N,N",
                        help="to predict for (default: %(default)s)")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each run (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=2, choices=range(1, 100), metavar="N",
                        help="runs of each kind; the best counts (default: %(default)s)")
    arguments = parser.parse_intermixed_args()
    cases = [case for case in choose_cases(parser, arguments) if arguments.patterns or case.group in GROUPS]
    try:
        with tempfile.TemporaryDirectory() as folder:
            report(Recorder(arguments, Path(folder)), cases, arguments.cores, arguments.rounds)
    except ValueError as error:
        print(f"scaling.py: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
