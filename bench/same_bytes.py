#!/usr/bin/env python3
"""Checks that Pumice gives the same bytes for each scene on every back end and thread count. Exits with 1 if not."""

import argparse
import sys

from driver import Driver, add_common_arguments, choose_cases, existing_file

BACKENDS = ["avx512", "avx2", "neon", "interpreter"]
THREADS = ["1", "2", "7"]
QUICK_THREADS = {"avx512": "1", "avx2": "2", "neon": "2", "interpreter": "7"}
# Without a choice of scenes, --quick takes one in so many of these groups.
SAMPLED_GROUPS = ("wide", "holdout-frames", "holdout-kernels")
SAMPLE_STRIDE = 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_common_arguments(parser, sizes="333x217")
    parser.add_argument("--quick", action="store_true",
                        help="give each back end one thread count, and sample the wide and held-out groups")
    parser.add_argument("--other", nargs=2, type=existing_file, metavar=("PROGRAM", "MANIFEST"),
                        help="also compare another build, such as one for another CPU behind an emulator's script")
    parser.add_argument("--backend", choices=BACKENDS, help="run only this one, as a reference for --other")
    arguments = parser.parse_intermixed_args()
    backends = [arguments.backend] if arguments.backend else BACKENDS
    pairs = [(b, t) for b in backends for t in ([QUICK_THREADS[b]] if arguments.quick else THREADS)]
    drivers = [Driver(f"{backend}/{threads}", arguments.icd, {"PUMICE_BACKEND": backend, "PUMICE_THREADS": threads})
               for backend, threads in pairs]
    cases = choose_cases(parser, arguments)
    if arguments.quick and not arguments.patterns:
        sampled = [case for case in cases if case.group in SAMPLED_GROUPS]
        cases = [case for case in cases if case not in sampled] + sampled[::SAMPLE_STRIDE]
    failures = 0
    for case in cases:
        results = {driver.name: driver.measure(arguments.program, case, "--seconds", "0") for driver in drivers}
        if arguments.other:
            program, manifest = arguments.other
            results["other"] = Driver("other", manifest, {}).measure(program, case, "--seconds", "0")
        results = {name: result for name, result in results.items() if "this CPU cannot run" not in result.problem}
        outcomes = {name: result.problem or result.hash for name, result in results.items()}
        if len(set(outcomes.values())) == 1 and not any(result.problem for result in results.values()):
            print(f"{case}: same", flush=True)
        else:
            failures += 1
            print(f"{case}: DIFFERENT", *(f"  {name}: {outcome}" for name, outcome in outcomes.items()), sep="\n")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
