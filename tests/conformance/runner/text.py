"""The one place where a user's file becomes text."""

from pathlib import Path

from .errors import RunnerError


def read_text(path: Path) -> str:
    """Names are ASCII, so a byte of another encoding can spoil only a comment, a reason or a message."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text.lstrip().partition("\n")[0]:
        raise RunnerError(f"{path} has NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text")
    return text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a list file with their numbers, without blank lines and comments."""
    lines = enumerate(map(str.strip, read_text(path).split("\n")), start=1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]
