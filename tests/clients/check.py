#!/usr/bin/env python3
"""Checks that real programs give their right results on a Vulkan driver, or times them beside other drivers.
A scene's picture must match the first peer's. A client that is not installed is skipped, unless it is named.
Exits with 1 if one fails."""

import argparse
import contextlib
import statistics
import sys
import tempfile
from pathlib import Path

from checks import CHECKS
from drawings import DRAWINGS
from pictures import mismatch
from session import HERE, Missing, Session, Wrong, expect
from timings import TIMINGS, Rates


def draw(name: str, sessions: list[Session]) -> list[float]:
    """The frames a second on each driver."""
    if len(sessions) < 2:
        raise Missing("its picture needs a --peer to be compared with")
    drawings = []
    for session in sessions:
        drawings.append(DRAWINGS[name](session))
        (session.folder / f"{name}.ppm").write_bytes(drawings[-1].picture)
    difference = mismatch(drawings[0].picture, drawings[1].picture)
    expect(not difference, f"the picture is not the peer's: {difference}")
    return [drawing.frames_a_second for drawing in drawings]


def check_clients(sessions: list[Session], names: list[str]) -> int:
    failures = 0
    for name in names or [*CHECKS, *DRAWINGS]:
        try:
            if name in DRAWINGS:
                draw(name, sessions[:2])
            else:
                CHECKS[name](sessions[0])
            print(f"{name} ... ok", flush=True)
        except (Missing, Wrong) as problem:
            skipped = isinstance(problem, Missing) and not names
            failures += not skipped
            print(f"{name} ... {'skipped' if skipped else 'FAIL'}\n    {problem}", flush=True)
    return int(failures > 0)


def rates_of(name: str, session: Session) -> Rates:
    try:
        return TIMINGS[name](session)
    except (Missing, Wrong) as problem:
        print(f"{name} on {session.device}: {str(problem)[:200]!r}", file=sys.stderr)
        return {}


def all_rates_of(name: str, sessions: list[Session]) -> list[Rates]:
    if name not in DRAWINGS:
        return [rates_of(name, session) for session in sessions]
    try:
        return [{name: rate} for rate in draw(name, sessions)]
    except (Missing, Wrong) as problem:
        print(f"{name}: {problem}", file=sys.stderr)
        return [{}]


def time_clients(sessions: list[Session], names: list[str]) -> int:
    print("| a second | " + " | ".join(session.device for session in sessions) + " | ratio |")
    print("| --- |" + " ---: |" * (len(sessions) + 1))
    ratios = []
    status = 0
    for name in names or [*TIMINGS, *DRAWINGS]:
        results = all_rates_of(name, sessions)
        status |= not results[0]
        for row, rate in results[0].items():
            best = max((peer.get(row, 0) for peer in results[1:]), default=0)
            ratios += [rate / best] if best else []
            cells = [f"{rates[row]:.{1 if rates[row] >= 10 else 2}f}" if row in rates else "fails" for rates in results]
            print(f"| {row} | {' | '.join(cells)} | {f'{rate / best:.2f}x' if best else ''} |", flush=True)
    if ratios:
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")
    return status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clients", nargs="*", metavar="CLIENT",
        help=f"of {', '.join(CHECKS)}, and the scenes {', '.join(DRAWINGS)} (default: all)")
    add("--icd", type=Path, default=HERE.parent.parent / "build/icd/pumice_icd.json", metavar="PATH",
        help="the driver's manifest (default: Pumice in build/)")
    add("--time", action="store_true", help=f"time the scenes instead, and {', '.join(TIMINGS)}")
    add("--peer", type=Path, action="append", default=[], metavar="PATH", help="another driver; repeatable")
    add("--keep", type=Path, metavar="FOLDER", help="leave logs and pictures there")
    arguments = parser.parse_intermixed_args()
    manifests = [arguments.icd, *arguments.peer]
    for name in set(arguments.clients) - DRAWINGS.keys() - (TIMINGS.keys() if arguments.time else CHECKS.keys()):
        parser.error(f"'{name}' is not one of the clients")
    for manifest in (path for path in manifests if not path.is_file()):
        parser.error(f"there is no file '{manifest}'")

    with contextlib.ExitStack() as stack:
        folder = (arguments.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).absolute()
        sessions = [stack.enter_context(Session(manifest.absolute(), folder / manifest.stem / str(index)))
                    for index, manifest in enumerate(manifests)]
        names = arguments.clients
        status = time_clients(sessions, names) if arguments.time else check_clients(sessions, names)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Missing, Wrong) as error:
        sys.exit(f"check.py: {error}")
