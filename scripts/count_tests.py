#!/usr/bin/env python3
"""Prints `N passed, N failed` for Meson's test logs. Meson counts programs; this counts the cases within them."""

import json
import re
import sys


def count(result: str, output: str) -> tuple[int, int]:
    if result == "SKIP":
        return 0, 0
    passed = len(re.findall(r"^\[       OK \]|\.\.\. ok$|: same$", output, re.MULTILINE))
    failed = len(re.findall(r"^\[  FAILED  \].* ms\)$|\.\.\. (?:FAIL|ERROR)$|: DIFFERENT$", output, re.MULTILINE))
    return (max(passed, 1), 0) if result == "OK" else (passed, max(failed, 1))


def main() -> None:
    counts = []
    for path in sys.argv[1:]:
        with open(path) as log:
            for test in map(json.loads, log):
                counts.append(count(test["result"], test["stdout"] + test.get("stderr", "")))
    print(f"{sum(passed for passed, _ in counts)} passed, {sum(failed for _, failed in counts)} failed")


if __name__ == "__main__":
    main()
