"""The summary for people, and JUnit XML for CI systems."""

import collections
import re
from pathlib import Path
from typing import Callable, Iterable
from xml.etree import ElementTree

from .patterns import PACKAGE, group_of
from .results import Result, Verdict


def _printable(text: str) -> str:
    """Control characters are not allowed in XML, and would steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]", "\ufffd", text)


def _by(results: Iterable[Result], key: Callable[[Result], str]) -> dict[str, list[Result]]:
    buckets = collections.defaultdict(list)
    for result in results:
        buckets[key(result)].append(result)
    return buckets


def _with(results: list[Result], verdict: Verdict) -> list[Result]:
    return [result for result in results if result.verdict == verdict]


def _table(results: list[Result]) -> list[str]:
    groups = _by(results, lambda result: group_of(result.case))
    if len(groups) == 1:
        groups = _by(results, lambda result: ".".join(result.case.split(".")[:-1][:2]))
    rows = [*sorted(groups.items()), ("total", results)]
    width = max(len(name) for name, _ in rows)
    lines = [f"{'group':{width}}" + "".join(f"{verdict.value:>12}" for verdict in Verdict) + f"{'seconds':>12}"]
    for name, members in rows:
        counts = "".join(f"{len(_with(members, verdict)):12}" for verdict in Verdict)
        lines.append(f"{name:{width}}{counts}{sum(result.seconds for result in members):12.1f}")
    return lines


def _cause(result: Result) -> str:
    """One line that cases with a common fault are likely to share."""
    if result.verdict == Verdict.UNSUPPORTED:
        return re.sub(r" at \w+\.[ch]pp:\d+$", "", result.message)[:200]
    printed = f" | {result.output.splitlines()[-1]}" if result.output else ""
    return f"{result.status}: {result.message[:200]}{printed[:200]}"


def _causes(title: str, results: list[Result], limit: int | None, examples: int) -> list[str]:
    """The commonest causes first. Numbers are ignored, or each difference of pixels would be a cause of its own."""
    buckets = _by(results, lambda result: re.sub(r"\b[0-9][0-9.e+-]*", "", _cause(result)))
    lines = ["", title] if results else []
    for members in sorted(buckets.values(), key=len, reverse=True)[:limit]:
        lines.append(f"{len(members):6}  {_cause(members[0])}")
        spread = members[::max(1, len(members) // examples)][:examples]
        lines += [f"          {PACKAGE}{result.case}" for result in spread]
    if limit is not None and len(buckets) > limit:
        lines.append(f"        and {len(buckets) - limit} more in summary.txt")
    return lines


def summarize(results: list[Result], baseline: list[Result], complete: bool) -> str:
    """The complete summary has every cause, and the reasons for NotSupported too."""
    limit = None if complete else 25
    unsupported = _with(results, Verdict.UNSUPPORTED)
    passes_elsewhere = {result.case for result in _with(baseline, Verdict.PASS)}
    lines = _table(results)
    lines += _causes("Failures", _with(results, Verdict.FAIL), limit, 3)
    lines += _causes("Not supported, but passed in the baseline",
                     [result for result in unsupported if result.case in passes_elsewhere], limit, 1)
    if complete:
        lines += _causes("Not supported", unsupported, limit, 1)
    stale = [result for result in _with(results, Verdict.PASS) if result.excuse]
    lines += _causes("Passed, though listed as expected failures", stale, limit, 3)
    return _printable("\n".join(lines))


def estimate_passes(results: list[Result], weights: dict[str, float]) -> int:
    return round(sum(weights[result.case] for result in _with(results, Verdict.PASS)))


def _add_case(suite: ElementTree.Element, result: Result) -> None:
    parent, _, leaf = result.case.rpartition(".")
    case = ElementTree.SubElement(suite, "testcase", classname=_printable(PACKAGE + parent), name=_printable(leaf),
                                  time=f"{result.seconds:.3f}")
    if result.verdict == Verdict.FAIL:
        failure = ElementTree.SubElement(case, "failure", type=result.status, message=_printable(result.message))
        failure.text = _printable(result.output)
    elif result.verdict != Verdict.PASS:
        reason = f"expected failure: {result.excuse}" if result.verdict == Verdict.EXPECTED else result.message
        ElementTree.SubElement(case, "skipped", message=_printable(reason))


def write_junit(path: Path, results: list[Result]) -> None:
    root = ElementTree.Element("testsuites")
    for group, members in _by(results, lambda result: group_of(result.case)).items():
        failures = len(_with(members, Verdict.FAIL))
        skipped = len(members) - failures - len(_with(members, Verdict.PASS))
        suite = ElementTree.SubElement(root, "testsuite", name=_printable(PACKAGE + group), tests=str(len(members)),
                                       failures=str(failures), skipped=str(skipped))
        for result in members:
            _add_case(suite, result)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
