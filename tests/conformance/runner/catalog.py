"""The list of all cases. deqp-vk takes long to print it, so it is kept on disk, one file for each group."""

import fcntl
import hashlib
import itertools
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Iterator

from .errors import RunnerError
from .patterns import PACKAGE, Pattern, expand, group_of, short_name


@dataclass(slots=True)
class Siblings:
    """Cases with one parent. Their names stay in one string, as there are millions and few are ever needed."""

    parent: str
    leaves: str

    def __len__(self) -> int:
        return self.leaves.count(" ") + 1

    def cases(self) -> list[str]:
        return [f"{self.parent}.{leaf}" for leaf in self.leaves.split(" ")]


def gather(cases: Iterable[str]) -> Iterator[Siblings]:
    for parent, parts in itertools.groupby((case.rpartition(".") for case in cases), key=lambda part: part[0]):
        yield Siblings(parent, " ".join(part[2] for part in parts))


def cache_folder(deqp: Path) -> Path:
    """A folder of its own for each build of deqp-vk."""
    status = deqp.stat()
    build = hashlib.sha256(os.fsencode(f"{deqp} {status.st_size} {status.st_mtime_ns}")).hexdigest()[:16]
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pumice-conformance" / build
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _write_lists(deqp: Path, folder: Path) -> None:
    print("Listing the cases of this deqp-vk. That takes a while, once.", file=sys.stderr)
    command = [str(deqp), "--deqp-runmode=stdout-caselist", f"--deqp-case={PACKAGE}*",
               f"--deqp-log-filename={os.devnull}", "--deqp-duplicate-case-name-check=disable"]
    with subprocess.Popen(command, cwd=deqp.parent, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        cases = (short_name(line[len("TEST: "):-1]) for line in process.stdout if line.startswith("TEST: "))
        for group, rows in itertools.groupby(gather(cases), key=lambda row: group_of(row.parent)):
            with open(folder / group, "a") as file:
                file.writelines(f"{row.parent} {row.leaves}\n" for row in rows)
    if process.returncode != 0 or not any(folder.iterdir()):
        raise RunnerError(f"{deqp} did not list its cases (exit status {process.returncode})")


def _list_folder(deqp: Path) -> Path:
    cache = cache_folder(deqp)
    finished, partial = cache / "cases", cache / "cases.partial"
    with open(cache / "cases.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            _write_lists(deqp, partial)
            partial.rename(finished)
    return finished


def _matching(row: Siblings, patterns: list[Pattern], wanted: bool) -> Iterable[Siblings]:
    """The cases of the row that match (or, with `wanted` false, that do not)."""
    candidates = [pattern for pattern in patterns if pattern.may_match_below(row.parent)]
    if not candidates or any(pattern.matches(row.parent) for pattern in candidates):
        return [row] if bool(candidates) == wanted else []
    return gather(case for case in row.cases() if any(pattern.matches(case) for pattern in candidates) == wanted)


def any_match(rows: Iterable[Siblings], patterns: list[Pattern]) -> bool:
    return any(part for row in rows for part in _matching(row, patterns, True))


def require_matches(rows: list[Siblings], words: list[str], subsets: dict[str, list[str]]) -> None:
    for word in words:
        if word not in subsets and not any_match(rows, [Pattern(word)]):
            raise RunnerError(f"no case matches '{word}'")


def select(rows: Iterable[Siblings], include: list[Pattern], exclude: list[Pattern]) -> list[Siblings]:
    included = (part for row in rows for part in _matching(row, include, True))
    return [part for row in included for part in _matching(row, exclude, False)]


def load(deqp: Path, patterns: list[Pattern]) -> Iterator[Siblings]:
    """The cases of the groups that the patterns can match."""
    for path in sorted(_list_folder(deqp).iterdir()):
        if any(pattern.may_match_below(path.name) for pattern in patterns):
            with open(path) as file:
                yield from (Siblings(*line[:-1].split(" ", 1)) for line in file)


def resolve(deqp: Path, names: set[str], subsets: dict[str, list[str]]) -> list[Siblings]:
    """The cases that names of cases, groups and patterns stand for. A case that deqp-vk lacks stays, to be reported."""
    rows = list(load(deqp, expand({name if name in subsets else group_of(name) + ".*" for name in names}, subsets)))
    groups = {group for row in rows for group in itertools.accumulate(row.parent.split("."), "{}.{}".format)}
    # A list may name millions of cases, which are too many to try as patterns.
    cases = {name for name in names if "." in name and "*" not in name and name not in groups}
    words = sorted(names - cases)
    require_matches(rows, words, subsets)
    cases.update(case for row in select(rows, expand(words, subsets), []) for case in row.cases())
    return list(gather(sorted(cases)))
