#!/usr/bin/env python3
"""Runs clang-tidy on C++ files, several at a time.

Most of its time goes on the headers of the standard library, so files of one folder that compile alike are joined and
checked as one. Joined files may clash, as when two define one name. So a batch that fails is halved, and only a file
that fails by itself is reported.
"""
import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BATCH_FILES = 16
# The compiler's own warnings are the build's business.
TIDY = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", "--extra-arg=-w"]

Options = tuple[str, ...]


def compiler_options(build: Path) -> dict[Path, Options]:
    options = {}
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        words = shlex.split(entry["command"])
        # The options stand between the compiler and those that name its output.
        first = next(at for at, word in enumerate(words) if word.startswith("-"))
        options[(build / entry["file"]).resolve()] = tuple(words[first:words.index("-MD")])
    return options


def joined(files: list[Path]) -> str:
    """Their text, and not includes of them, since some checks look at the main file alone."""
    lines: list[str] = []
    for file in files:
        included = {line for line in lines if line.startswith("#include")}
        lines += [line for line in file.read_text(encoding="utf-8").splitlines() if line not in included]
    return "\n".join(lines) + "\n"


def passes_together(files: list[Path], options: Options, build: Path) -> bool:
    folder = os.path.relpath(files[0].parent, build)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".cpp") as batch:
        batch.write(joined(files))
        batch.flush()
        command = [*TIDY, batch.name, "--", "-iquote", folder, *options]
        return subprocess.run(command, cwd=build, capture_output=True).returncode == 0


def findings(files: list[Path], options: Options, build: Path) -> str:
    if len(files) == 1:
        result = subprocess.run([*TIDY, "-p", str(build), str(files[0])], capture_output=True, text=True)
        return "" if result.returncode == 0 else f"{result.stdout}{result.stderr}{files[0]} has faults.\n"
    if passes_together(files, options, build):
        return ""
    half = len(files) // 2
    return findings(files[:half], options, build) + findings(files[half:], options, build)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("files", nargs="+")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    options = compiler_options(build)

    alike: dict[tuple[Path, Options], list[Path]] = defaultdict(list)
    for file in (Path(name).resolve() for name in arguments.files):
        # For a file that this build leaves out, clang-tidy guesses the options, so it goes alone.
        alike[(file.parent, options[file]) if file in options else (file, ())].append(file)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        batches = [pool.submit(findings, files[first:first + BATCH_FILES], shared, build)
                   for (_, shared), files in alike.items() for first in range(0, len(files), BATCH_FILES)]
        report = "".join(batch.result() for batch in batches)
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
