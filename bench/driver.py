"""Runs pumice-bench on one driver, for the scripts beside it."""

import argparse
import fnmatch
import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
UNSUPPORTED_STATUS = 77
TIMEOUT_SECONDS = 600
SIZED_GROUPS = ("graphics/", "holdout-frames/", "scaling/", "demo/")


@dataclass(frozen=True)
class Case:
    scene: str
    size: str = ""  # Only graphics scenes come in several.

    @property
    def group(self) -> str:
        return self.scene.partition("/")[0]

    def __str__(self) -> str:
        return f"{self.scene}@{self.size}" if self.size else self.scene


@dataclass
class Measurement:
    ms: float = 0
    peak_mib: float = 0
    hash: str = ""
    mean_error: float | None = None
    problem: str = ""  # Why there is no valid time.
    unsupported: bool = False
    cpu_ms: float = 0  # Of all threads, for one step.
    steps: int = 0


@dataclass
class Driver:
    name: str
    manifest: Path
    settings: dict[str, str] = field(default_factory=dict)

    def measure(self, program: Path, case: Case, *options: str) -> Measurement:
        manifest = str(self.manifest.absolute())
        environment = {**os.environ, "PUMICE_CACHE": "off", "MESA_SHADER_CACHE_DISABLE": "true", **self.settings,
                       "VK_ICD_FILENAMES": manifest, "VK_DRIVER_FILES": manifest,
                       "VK_LOADER_LAYERS_DISABLE": "~implicit~"}
        command = [str(program), case.scene, "--json", *(["--size", case.size] if case.size else []), *options]
        try:
            process = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace",
                                     timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            return Measurement(problem=f"no result in {TIMEOUT_SECONDS} s")
        if process.returncode != 0:
            said = " | ".join(process.stderr.strip().splitlines()[-2:])
            return Measurement(problem=f"exit status {process.returncode}: {said}",
                               unsupported=process.returncode == UNSUPPORTED_STATUS)
        result = json.loads(process.stdout.splitlines()[-1])
        return Measurement(result["ms"], result["peak_mib"], result["hash"], result.get("mean_error"),
                           cpu_ms=result.get("cpu_ms", 0), steps=result["steps"])


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file '{text}'")
    return Path(text).absolute()


def add_common_arguments(parser: argparse.ArgumentParser, sizes: str) -> None:
    add = parser.add_argument
    add("patterns", nargs="*", metavar="SCENE", help="a scene or a group, with * if you like (default: all)")
    add("--sizes", default=sizes, metavar="WxH,WxH", help="of the graphics scenes (default: %(default)s)")
    add_program_arguments(parser)


def add_program_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--icd", type=existing_file, default=str(BUILD / "icd/pumice_icd.json"), metavar="PATH",
        help="the manifest of the driver to judge (default: Pumice in build/)")
    add("--program", type=existing_file, default=str(BUILD / "bench/pumice-bench"), metavar="PATH",
        help="pumice-bench (default: the one in build/)")


def choose_cases(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> list[Case]:
    def matches(scene: str, pattern: str) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for name in (scene, *scene.split("/")))

    scenes = subprocess.run([arguments.program, "--list"], check=True, capture_output=True, text=True).stdout.split()
    for pattern in arguments.patterns:
        if not any(matches(scene, pattern) for scene in scenes):
            parser.error(f"no scene matches '{pattern}'; pumice-bench --list names them")
    return [Case(scene, size)
            for scene in sorted(scenes) if any(matches(scene, pattern) for pattern in arguments.patterns or ["*"])
            for size in (arguments.sizes.split(",") if scene.startswith(SIZED_GROUPS) else [""])]


def print_line(cells: list[str]) -> None:
    print(f"| {cells[0]:34} | " + " | ".join(f"{cell:>12}" for cell in cells[1:]) + " |", flush=True)


def print_heading(cells: list[str]) -> None:
    print_line(cells)
    print_line(["-" * 34] + ["-" * 11 + ":"] * (len(cells) - 1))
