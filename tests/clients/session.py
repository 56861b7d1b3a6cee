"""Runs client programs on one driver, in a scratch folder and with a display of their own."""

import contextlib
import functools
import os
import re
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterator

HERE = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 300
SCREEN_WIDTH, SCREEN_HEIGHT = 1920, 1080

Pixel = tuple[int, int, int]


class Missing(Exception):
    """The client is not installed."""


class Wrong(Exception):
    """The client failed, or its result is not the right one."""


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Wrong(complaint)


def find(pattern: str, output: str) -> str:
    """The pattern's group, or all of it."""
    match = re.search(pattern, output)
    if not match:
        raise Wrong(f"no '{pattern}' in: {output.strip()[-600:]}")
    return match[match.lastindex or 0]


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise Missing(f"{name} is not on the PATH")
    return path


def wait_for(ready: Callable[[], object], process: subprocess.Popen[bytes], what: str) -> None:
    deadline = time.monotonic() + 60
    while not ready():
        expect(process.poll() is None or ready(), f"exit status {process.returncode} while waiting for {what}")
        expect(time.monotonic() < deadline, f"waited in vain for {what}")
        time.sleep(0.1)


def bgrx_pixels(data: bytes) -> list[Pixel]:
    """Every seventh pixel, which is enough to tell what a picture shows."""
    return list(zip(data[2::28], data[1::28], data[0::28]))


class Session(contextlib.ExitStack):
    def __init__(self, manifest: Path, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.manifest = manifest
        self.environment = {**os.environ, "XDG_RUNTIME_DIR": str(folder), "XDG_CACHE_HOME": str(folder / "cache"),
                            "PYTHONDONTWRITEBYTECODE": "1"}
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            self.environment.pop(name, None)

    def on_driver(self, command: list[str], *options: str) -> list[str]:
        """The command under pumice-run, with these options. That is from the driver's build, or else from build/."""
        folders = [self.manifest.parent.parent / "tools", HERE.parent.parent / "build/tools"]
        runner = next(filter(Path.exists, (folder / "pumice-run" for folder in folders)), None) or program("pumice-run")
        # Only Pumice can tell --require that it ran.
        usable = [option for option in options if option != "--require" or self.device == "Pumice"]
        return [str(runner), "--icd", str(self.manifest), *usable, program(command[0]), *command[1:]]

    def run(self, command: list[str], *options: str, **settings: str) -> str:
        """All that the program prints."""
        try:
            process = subprocess.run(self.on_driver(command, *options), env=self.environment | settings,
                                     cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                     stderr=subprocess.STDOUT, text=True, errors="replace", timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise Wrong(f"{command[0]} did not end in {TIMEOUT_SECONDS} s") from None
        expect(process.returncode == 0, f"{command[0]} exited with {process.returncode}: {process.stdout[-600:]}")
        return process.stdout

    @contextlib.contextmanager
    def background(self, command: list[str], *options: str, **settings: str) -> Iterator[subprocess.Popen[bytes]]:
        """The program's output goes to log(its name). It and its children are stopped on leaving."""
        with open(self.folder / f"{Path(command[0]).name}.log", "wb") as log, subprocess.Popen(
                self.on_driver(command, *options), env=self.environment | settings, cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, process_group=0) as process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    @functools.cached_property
    def full_device_name(self) -> str:
        return find(r"deviceName\s*= (.+)", self.run(["vulkaninfo", "--summary"]))

    @property
    def device(self) -> str:
        """The first word of the device's name, which each client must show."""
        return self.full_device_name.split()[0]

    @functools.cached_property
    def display(self) -> str:
        screen = ["-screen", "0", f"{SCREEN_WIDTH}x{SCREEN_HEIGHT}x24", "-fbdir", "."]
        server = self.enter_context(
            self.background(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen]))
        wait_for(lambda: re.search(r"(?m)^\d+\n", self.log("Xvfb")), server, "Xvfb")
        return ":" + find(r"(?m)^(\d+)$", self.log("Xvfb"))

    def screen_bytes(self, top: int = 0, rows: int = SCREEN_HEIGHT) -> bytes:
        """BGRX, in rows of SCREEN_WIDTH pixels."""
        with open(self.folder / "Xvfb_screen0", "rb") as dump:
            header_size, colours = struct.unpack(">I72xI", dump.read(80))
            dump.seek(header_size + 12 * colours + 4 * SCREEN_WIDTH * top)
            return dump.read(4 * SCREEN_WIDTH * rows)

    def changes_a_second(self, row: int) -> float:
        """Of one row of the screen, up to some 200."""
        times: list[float] = []
        start, shown = time.monotonic(), self.screen_bytes(row, 1)
        while len(times) < 2 or times[-1] - times[0] < 3:
            expect(time.monotonic() - start < 60, "the screen stands still")
            time.sleep(0.004)
            if (now := self.screen_bytes(row, 1)) != shown:
                shown = now
                times.append(time.monotonic())
        return (len(times) - 1) / (times[-1] - times[0])

    def screen(self) -> list[Pixel]:
        return bgrx_pixels(self.screen_bytes())
