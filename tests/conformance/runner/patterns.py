"""Patterns over case names, and the named subsets that stand for several of them."""

import re
from pathlib import Path
from typing import Iterable

PACKAGE = "dEQP-VK."


def short_name(name: str) -> str:
    """Names are kept without the package, which every one of them starts with."""
    return name.removeprefix(PACKAGE)


def group_of(case: str) -> str:
    return case.partition(".")[0]


def read_lines(path: Path) -> list[str]:
    """The lines of a list file, without blank lines and comments."""
    lines = (line.strip() for line in path.read_text(errors="replace").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


class Pattern:
    """Matches a case, or all cases below a group. `*` stands for any text, dots included."""

    def __init__(self, text: str) -> None:
        self.text = short_name(text)
        self._prefix = self.text.partition("*")[0]
        self._regex = re.compile(".*".join(map(re.escape, self.text.split("*"))) + r"(\.|$)")

    def matches(self, name: str) -> bool:
        return self._regex.match(name) is not None

    def may_match_below(self, group: str) -> bool:
        """False proves that no case below the group matches, so its names need not be built."""
        return group.startswith(self._prefix) or self._prefix.startswith(group + ".")


def read_subsets(path: Path) -> dict[str, list[str]]:
    """Reads lines of the form `name: pattern pattern`. A name may have several lines."""
    subsets: dict[str, list[str]] = {}
    for line in read_lines(path):
        name, _, patterns = line.partition(":")
        subsets.setdefault(name, []).extend(patterns.split())
    return subsets


def expand(words: Iterable[str], subsets: dict[str, list[str]]) -> list[Pattern]:
    return [Pattern(text) for word in words for text in subsets.get(word, [word])]
