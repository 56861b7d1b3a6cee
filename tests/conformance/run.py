#!/usr/bin/env python3
"""Runs a subset or a seeded sample of dEQP-VK on a Vulkan driver.

Exits with 0 if every chosen case ran and none failed outside the expected list, with 1 if not, and with 2 on bad input.
"""

import argparse
import io
import math
import os
import re
import secrets
import signal
import sys
from pathlib import Path

from runner import catalog, patterns, report, sampling
from runner.errors import RunnerError
from runner.process import Setup
from runner.results import ExpectedFailures, Result, Verdict, read_results, write_results
from runner.scheduler import Run

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
SUBSETS = patterns.read_subsets(HERE / "subsets.txt")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def fraction(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d+)/(\d+)", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise argparse.ArgumentTypeError(f"'{text}' is not I/N with I from 1 to N")
    return int(parts[1]), int(parts[2])


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file '{text}'")
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN",
        help=f"a group, a case, a name with *, or a subset: {', '.join(SUBSETS)}")
    add("--deqp", type=existing_file, required=True, metavar="PATH", help="the deqp-vk program")
    add("--icd", type=existing_file, default=str(BUILD / "icd/pumice_icd.json"), metavar="PATH",
        help="the driver's manifest (default: Pumice in build/)")
    add("--cases", type=existing_file, metavar="FILE",
        help="choose from the cases and patterns in a file, such as a failures.txt")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="leave these out; may be repeated")
    add("--sample", type=positive, metavar="N", help="run N of the chosen cases, from every family")
    add("--seed", type=int, help="the seed of the sample (default: a fresh one, which is printed)")
    add("--shard", type=fraction, default=(1, 1), metavar="I/N", help="run the Ith of N equal parts")
    add("--list", action="store_true", help="print the cases instead of running them")
    add("-j", "--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N",
        help="processes at a time (default: one a CPU)")
    add("--timeout", type=positive, default=120, metavar="SECONDS", help="for each case (default: 120)")
    add("--time-limit", type=positive, default=math.inf, metavar="SECONDS", help="stop the run then, and report")
    add("--max-failures", type=positive, metavar="N", help="stop the run at the Nth failure, and report")
    add("--expected", type=existing_file, default=HERE / "expected_failures.txt", metavar="FILE",
        help="the list of expected failures (default: Pumice's)")
    add("--baseline", type=existing_file, metavar="FILE",
        help="another run's results.csv: show what passed there and is not supported here")
    add("--logs", action="store_true", help="keep dEQP's full logs, with shaders and images, in the output folder")
    add("-o", "--output", type=Path, default=BUILD / "conformance", metavar="FOLDER",
        help="for summary.txt, results.csv, failures.txt and junit.xml (default: build/conformance)")
    arguments = parser.parse_intermixed_args()
    if not arguments.patterns and not arguments.cases:
        parser.error("name a pattern or a subset ('all' is everything), or give --cases")
    if arguments.seed is None:
        if arguments.sample and arguments.shard[1] > 1:
            parser.error("shards of one sample need the same --seed")
        arguments.seed = secrets.randbelow(1_000_000)
    return arguments


def warn(message: str) -> None:
    print(f"run.py: warning: {message}", file=sys.stderr)


def choose_cases(arguments: argparse.Namespace) -> dict[str, float]:
    include = patterns.expand(arguments.patterns or ["*"], SUBSETS)
    if arguments.cases:
        rows = catalog.resolve(arguments.deqp, patterns.read_case_list(arguments.cases), SUBSETS)
    else:
        rows = list(catalog.load(arguments.deqp, include))
    catalog.require_matches(rows, arguments.patterns, SUBSETS)
    rows = catalog.select(rows, include, [])
    # No error, so that a script may pass the same exclusions to runs of different groups.
    for word in arguments.exclude:
        if rows and not catalog.any_match(rows, patterns.expand([word], SUBSETS)):
            warn(f"--exclude '{word}' matches none of the chosen cases")
    rows = catalog.select(rows, [patterns.Pattern("*")], patterns.expand(arguments.exclude, SUBSETS))
    if not rows:
        raise RunnerError(f"no case is chosen from {arguments.cases}" if arguments.cases else "no case is chosen")
    if arguments.sample:
        print(f"Sampling from {sum(map(len, rows)):,} cases with --seed {arguments.seed}", file=sys.stderr)
    return sampling.shard(sampling.sample(rows, arguments.sample, arguments.seed), *arguments.shard)


def make_setup(arguments: argparse.Namespace) -> Setup:
    # Thousands of test shaders would push the user's own out of the drivers' caches.
    environment = {"PUMICE_CACHE": "off", "MESA_SHADER_CACHE_DISABLE": "true", "VK_LOADER_LAYERS_DISABLE": "~implicit~",
                   **os.environ, "VK_ICD_FILENAMES": str(arguments.icd), "VK_DRIVER_FILES": str(arguments.icd)}
    return Setup(arguments.deqp, environment, arguments.timeout, catalog.cache_folder(arguments.deqp),
                 arguments.output.absolute() if arguments.logs else None)


def write_reports(folder: Path, results: list[Result], baseline: list[Result]) -> None:
    failures = (f"{patterns.PACKAGE}{result.case}\n" for result in results if result.verdict == Verdict.FAIL)
    (folder / "failures.txt").write_text("".join(failures))
    (folder / "summary.txt").write_text(report.summarize(results, baseline, complete=True) + "\n", encoding="utf-8")
    write_results(folder / "results.csv", results)
    report.write_junit(folder / "junit.xml", results)


def main(arguments: argparse.Namespace) -> int:
    expected = ExpectedFailures(arguments.expected)
    baseline = read_results(arguments.baseline) if arguments.baseline else []
    cases = choose_cases(arguments)
    if arguments.baseline and not any(result.case in cases for result in baseline):
        warn(f"{arguments.baseline} has none of the chosen cases")
    if arguments.list:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        sys.stdout.writelines(f"{patterns.PACKAGE}{case}\n" for case in cases)
        return 0

    arguments.output.mkdir(parents=True, exist_ok=True)
    run = Run(make_setup(arguments), expected, arguments.max_failures)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: run.stop.set())
    try:
        run.execute(list(cases), arguments.jobs, arguments.time_limit)
    finally:
        results = [run.results[case] for case in cases if case in run.results]
        if results:
            write_reports(arguments.output, results, baseline)
            print(report.summarize(results, baseline, complete=False))
            print(f"\nThe reports, with the reasons for NotSupported, are in {arguments.output}")
    if len(results) < len(cases):
        print(f"Stopped early: {len(cases) - len(results)} cases did not run")
        return 1
    if arguments.sample:
        print(f"Estimated passes: {report.estimate_passes(results, cases):,} of {round(sum(cases.values())):,}")
    return int(any(result.verdict == Verdict.FAIL for result in results))


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A message may hold letters that the locale lacks.
    try:
        sys.exit(main(parse_arguments()))
    except (RunnerError, OSError) as error:
        print(f"run.py: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
