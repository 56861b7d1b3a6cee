"""Seeded samples in which every family of cases is represented.

A few families hold most of dEQP-VK's cases, so a uniform sample would miss nearly all the small ones. Each family gets
one case, and the rest of the sample is spread in proportion to size. A family is a subtree of the name hierarchy, cut
at the deepest level that leaves half of the sample for the proportional part.
"""

import bisect
import itertools
import random

from .catalog import Siblings

Family = list[Siblings]


def _split(families: list[Family], depth: int) -> list[Family]:
    parts: dict[tuple[str, ...], Family] = {}
    for row in itertools.chain.from_iterable(families):
        parts.setdefault(tuple(row.parent.split(".", depth)[:depth]), []).append(row)
    return list(parts.values())


def _families(rows: list[Siblings], size: int) -> list[Family]:
    families = [rows]
    for depth in range(1, 2 + max(row.parent.count(".") for row in rows)):
        finer = _split(families, depth)
        # Groups and their children are worth the whole sample. Deeper levels must leave half of it.
        if len(finer) > (size if depth <= 2 else size // 2):
            break
        families = finer
    return families


def _draw(family: Family, count: int, generator: random.Random) -> list[str]:
    starts = list(itertools.accumulate(map(len, family), initial=0))
    cases = []
    for index in sorted(generator.sample(range(starts[-1]), count)):
        row = bisect.bisect_right(starts, index) - 1
        cases.append(f"{family[row].parent}.{family[row].leaves.split(' ')[index - starts[row]]}")
    return cases


def sample(rows: list[Siblings], size: int | None, seed: int) -> dict[str, float]:
    """Maps each chosen case to the number of cases that it stands for. Without a size, all are chosen."""
    if size is None or size >= sum(map(len, rows)):
        return {case: 1.0 for row in rows for case in row.cases()}
    generator = random.Random(seed)
    families = _families(rows, size)
    sizes = [sum(map(len, family)) for family in families]
    counts = [1] * len(families)
    for index in generator.sample(range(len(families)), size - len(families), counts=[n - 1 for n in sizes]):
        counts[index] += 1
    return {case: total / count
            for family, total, count in zip(families, sizes, counts) for case in _draw(family, count, generator)}


def shard(cases: dict[str, float], index: int, count: int) -> dict[str, float]:
    """Shard `index`, counted from 1. Cases are dealt out in turn, so that slow groups are shared evenly."""
    return dict(itertools.islice(cases.items(), index - 1, None, count))
