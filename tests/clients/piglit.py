#!/usr/bin/env python3
"""Runs a seeded sample of piglit's OpenGL tests through Zink. Zink fails some on every driver, so those that do not
pass run on a peer too. Exits with 1 if the peer passes one of them."""

import argparse
import ast
import collections
import gzip
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import programs
from session import HERE, Missing, Session, Wrong

TIMEOUT_SECONDS = 90


def list_tests(piglit: Path) -> dict[str, list[str]]:
    commands = {}
    for profile in ("quick_gl", "quick_shader"):
        with gzip.open(piglit / f"tests/{profile}.xml.gz") as file:
            for test in ElementTree.parse(file).iter("Test"):
                options = {option.attrib["name"]: option.attrib["value"] for option in test.findall("option")}
                name, *arguments = ast.literal_eval(options["command"])
                offscreen = ["-fbo"] if options["run_concurrent"] == "True" else []
                commands[test.attrib["name"]] = [str(piglit / "bin" / name), *arguments, "-auto", *offscreen]
    return commands


def run_test(session: Session, piglit: Path, command: list[str]) -> str:
    settings = {"DISPLAY": session.display, "PIGLIT_PLATFORM": "glx", "PIGLIT_SOURCE_DIR": str(piglit)}
    try:
        process = subprocess.run(session.on_driver(command, "--gl"), env=session.environment | settings, cwd=piglit,
                                 stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
                                 timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return "timeout"
    except Missing:
        return "skip"
    result = re.search(r'PIGLIT: {"result": "(\w+)"', process.stdout)
    return result[1] if result and process.returncode >= 0 else "crash"


def compare(ours: Session, peer: Session, piglit: Path, tests: dict[str, list[str]]) -> int:
    for session in (ours, peer):
        programs.zink(session, "glxinfo", "-B")  # Without Zink every test would be skipped.
    counts: collections.Counter[str] = collections.Counter()
    for name, command in tests.items():
        outcome = run_test(ours, piglit, command)
        if outcome != "pass" and run_test(peer, piglit, command) == "pass":
            print(f"{outcome}: {name}", flush=True)
            outcome = "passed only by the peer"
        counts[outcome] += 1
        if sys.stderr.isatty():
            print(f"{counts.total()}/{len(tests)}", end="\r", file=sys.stderr)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return int("passed only by the peer" in counts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--icd", type=Path, default=HERE.parent.parent / "build/icd/pumice_icd.json", metavar="PATH",
        help="the driver's manifest (default: Pumice in build/)")
    add("--peer", type=Path, required=True, metavar="PATH", help="the other driver's manifest")
    add("--piglit", type=Path, default=next(Path("/usr/lib").glob("*/piglit"), "piglit"), metavar="FOLDER",
        help="the folder with piglit's bin and tests (default: Debian's)")
    add("--match", default="", metavar="TEXT", help="only tests with this in their names")
    add("--sample", type=int, default=1500, metavar="N", help="(default: %(default)s)")
    add("--seed", type=int, default=1, help="(default: %(default)s)")
    arguments = parser.parse_args()
    piglit = arguments.piglit.absolute()
    commands = list_tests(piglit)
    names = sorted(name for name in commands if arguments.match in name)
    if not names or arguments.sample < 1:
        parser.error("no test is chosen")
    chosen = random.Random(arguments.seed).sample(names, min(arguments.sample, len(names)))
    with (tempfile.TemporaryDirectory() as folder, Session(arguments.icd.absolute(), Path(folder, "ours")) as ours,
          Session(arguments.peer.absolute(), Path(folder, "peer")) as peer):
        status = compare(ours, peer, piglit, {name: commands[name] for name in chosen})
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Missing, Wrong, OSError) as error:
        sys.exit(f"piglit.py: {error}")
