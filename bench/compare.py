#!/usr/bin/env python3
"""Times the benchmark's scenes on a driver and on its peers, in turn, and prints how many times faster it is than the
fastest of them. A wrong result has no time: kernels check their own, and pictures are compared with the first peer's.

Exits with 1 if the judged driver fails a scene."""

import argparse
import collections
import dataclasses
import json
import os
import re
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from driver import (Case, Driver, Measurement, add_common_arguments, choose_cases, existing_file, print_heading,
                    print_line)

# A process has one start, so it takes many to get a median.
STARTUP_RUNS = 9
ON_REQUEST = ("compiler", "demo", "holdout-frames", "holdout-kernels", "overhead", "scaling")


@dataclass
class Row:
    case: Case
    judged: Measurement
    peers: list[Measurement]

    @property
    def ratio(self) -> float | None:
        times = [peer.ms for peer in self.peers if not peer.problem]
        return min(times) / self.judged.ms if times and not self.judged.problem else None


def median_of(runs: list[Measurement]) -> Measurement:
    failed = next((run for run in runs if run.problem), None)
    return failed or dataclasses.replace(runs[0], ms=statistics.median(run.ms for run in runs))


class Comparison:
    def __init__(self, arguments: argparse.Namespace, judged: Driver, peers: list[Driver], folder: Path) -> None:
        self.arguments, self.judged, self.peers, self.folder = arguments, judged, peers, folder

    def _file(self, case: Case, suffix: str) -> Path:
        return self.folder / f"{str(case).replace('/', '-')}.{suffix}"

    def _run(self, driver: Driver, case: Case) -> Measurement:
        options = ["--seconds", str(self.arguments.seconds)]
        reference = self._file(case, "png")
        if reference.exists():
            options += ["--expect", str(reference)]
        elif driver is not self.judged:
            options += ["--output", str(reference)]
        return driver.measure(self.arguments.program, case, *options)

    def measure(self, case: Case) -> Row:
        saved = {peer.name: self._file(case, f"{peer.name}.json") for peer in self.peers}
        drivers = [peer for peer in self.peers if not saved[peer.name].exists()] + [self.judged]
        runs: dict[str, list[Measurement]] = {driver.name: [] for driver in drivers}
        if self.arguments.warm:
            for driver in drivers:
                self._run(driver, case)
        for _ in range(self.arguments.rounds * (STARTUP_RUNS if case.group == "startup" else 1)):
            for driver in drivers:
                runs[driver.name].append(self._run(driver, case))
        for peer in drivers[:-1]:
            saved[peer.name].write_text(json.dumps(dataclasses.asdict(median_of(runs[peer.name]))))
        peers = [Measurement(**json.loads(path.read_text())) for path in saved.values()]
        return Row(case, median_of(runs[self.judged.name]), peers)


def print_row(row: Row) -> None:
    results = [row.judged, *row.peers]
    times = ["n/a" if result.unsupported else "failed" if result.problem else f"{result.ms:.3f}" for result in results]
    least = min((peer.peak_mib for peer in row.peers if not peer.problem), default=0)
    error = "" if row.judged.mean_error is None else f"{row.judged.mean_error:.2f}"
    print_line([str(row.case), *times, f"{row.ratio:.2f}x" if row.ratio else "",
                f"{row.judged.peak_mib:.0f}" + (f" / {least:.0f}" if least else ""), error])


def print_summary(rows: list[Row], names: list[str]) -> None:
    ratios = collections.defaultdict(list)
    for row in rows:
        if row.ratio:
            ratios[row.case.group].append(row.ratio)
    if ratios:
        print()
        print_heading(["group", "scenes", "geom. mean", "worst"])
    for group, values in ratios.items():
        print_line([group, str(len(values)), f"{statistics.geometric_mean(values):.2f}x", f"{min(values):.2f}x"])
    for row in rows:
        for name, result in zip(names, [row.judged, *row.peers]):
            # Some peers cannot draw at all, which their column shows well enough.
            if result is row.judged and result.problem or "wrong" in result.problem:
                print(f"{row.case} on {name}: {result.problem}")


def parse_peer(text: str) -> Driver:
    name, _, rest = text.partition("=")
    manifest, *settings = rest.split(",")
    if not re.fullmatch(r"[\w.-]+", name) or not manifest or not all("=" in setting for setting in settings):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=MANIFEST[,VARIABLE=VALUE]...")
    return Driver(name, existing_file(manifest), dict(setting.split("=", 1) for setting in settings))


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, sizes="1920x1080,256x256")
    add = parser.add_argument
    add("--peer", type=parse_peer, action="append", default=[], metavar="NAME=MANIFEST[,VARIABLE=VALUE]",
        help="another driver, with settings for its environment; may be repeated")
    add("--seconds", type=float, default=0.5, help="for each scene, driver and round (default: %(default)s)")
    add("--rounds", type=int, default=3, choices=range(1, 100), metavar="N",
        help="turns of each driver; the median counts (default: %(default)s)")
    add("--keep", type=Path, metavar="FOLDER",
        help="keep the peers' times and pictures there, and use those that it already has")
    add("--warm", action="store_true", help="turn the drivers' disk caches on, and fill them with an untimed run")
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_intermixed_args()
    if not 0 < arguments.seconds <= 3600:
        parser.error("--seconds must be above 0, and at most 3600")
    cases = [case for case in choose_cases(parser, arguments)
             if arguments.patterns or case.group not in ON_REQUEST]
    drivers = [Driver("pumice" if "pumice" in arguments.icd.name else "judged", arguments.icd), *arguments.peer]
    names = [driver.name for driver in drivers]
    if len(set(names)) < len(names):
        parser.error(f"the drivers need names of their own: {', '.join(names)}")
    if not arguments.peer:
        print("Without a --peer, pictures are not checked.", file=sys.stderr)

    with tempfile.TemporaryDirectory() as scratch:
        if arguments.warm:
            for driver in drivers:
                driver.settings |= {"PUMICE_CACHE": "on", "MESA_SHADER_CACHE_DISABLE": "false",
                                    "XDG_CACHE_HOME": scratch, "PUMICE_CACHE_DIR": os.path.join(scratch, driver.name)}
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        comparison = Comparison(arguments, drivers[0], drivers[1:], folder)
        print_heading(["milliseconds", *names, "ratio", "MiB / least", "mean error"])
        rows = []
        for case in cases:
            rows.append(comparison.measure(case))
            print_row(rows[-1])
    print_summary(rows, names)
    return int(any(row.judged.problem and not row.judged.unsupported for row in rows))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
