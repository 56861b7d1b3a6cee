#!/usr/bin/env python3
"""Checks that the compiler's folders include only those below them, and that shared code names no instruction set."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAY_INCLUDE: dict[str, set[str]] = {
    "ir": set(),
    "passes": {"ir"},
    "backend": {"ir", "passes"},
    "spirv": {"ir", "passes"},
    "cache": {"ir", "passes", "spirv"},
}
INSTRUCTION_SET = re.compile(r"avx|x86|neon(?![a-z])|aarch64|a64(?![a-z0-9])", re.IGNORECASE)
MAY_NAME_INSTRUCTION_SETS = ("backend/arm/", "backend/x86/", "backend/targets.")
MAY_USE_ASMJIT = (*MAY_NAME_INSTRUCTION_SETS, "backend/jit/encoder.")


def faults_of(path: Path, name: str) -> Iterator[str]:
    folder = name.split("/")[0]
    allowed = {"util"} | {f"compiler/{other}" for other in MAY_INCLUDE[folder] | {folder}}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        included = re.match(r'#include "(compiler/\w+|\w+)/', line)
        if included and included[1] not in allowed:
            yield f"{name}:{number}: {folder}/ may not include {included[1]}/"
        if INSTRUCTION_SET.search(line.split("//")[0]) and not name.startswith(MAY_NAME_INSTRUCTION_SETS):
            yield f"{name}:{number}: shared code names an instruction set; ask TargetInfo"
        if "asmjit" in line.split("//")[0] and not name.startswith(MAY_USE_ASMJIT):
            yield f"{name}:{number}: only the encoders may use asmjit"


def main() -> int:
    root = Path(sys.argv[1])
    sources = [path for path in sorted(root.glob("*/**/*")) if path.suffix in {".cpp", ".hpp", ".def"}]
    faults = [fault for path in sources for fault in faults_of(path, path.relative_to(root).as_posix())]
    print(*faults, f"{len(sources)} files, {len(faults)} faults", sep="\n")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
