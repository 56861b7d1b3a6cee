"""Patterns over case names, and the named subsets that stand for several of them."""

import re
from pathlib import Path
from typing import Iterable

from .errors import RunnerError
from .text import read_lines

PACKAGE = "dEQP-VK."
_NAME = re.compile(r"[\w*-]+(\.[\w*-]+)*", re.ASCII)
# In deqp-vk's list a GROUP line only heads the TEST lines below it, some of which the user may have deleted.
_DEQP_OTHER_LINES = ("GROUP:", "Writing test log into ", "dEQP Core ", "target implementation = ")


def short_name(name: str) -> str:
    """Names are kept without the package, which every one of them starts with."""
    return name.removeprefix(PACKAGE)


def group_of(case: str) -> str:
    return case.partition(".")[0]


def checked_name(text: str, path: Path, line: int) -> str:
    """The short form of a case or pattern from a file. Any other text would silently match nothing."""
    name = short_name(text)
    if not _NAME.fullmatch(name):
        raise RunnerError(f"{path}:{line}: {text[:100]!r} is not the name of a case, nor a pattern")
    return name


def read_case_list(path: Path) -> set[str]:
    """Reads a case or a pattern from each line, or the list that deqp-vk itself writes."""
    return {checked_name(line.removeprefix("TEST:").partition("#")[0].strip(), path, number)
            for number, line in read_lines(path) if not line.startswith(_DEQP_OTHER_LINES)}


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
    for _, line in read_lines(path):
        name, _, patterns = line.partition(":")
        subsets.setdefault(name, []).extend(patterns.split())
    return subsets


def expand(words: Iterable[str], subsets: dict[str, list[str]]) -> list[Pattern]:
    return [Pattern(text) for word in words for text in subsets.get(word, [word])]
