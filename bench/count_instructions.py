#!/usr/bin/env python3
"""Counts the instructions of hot loops, for 8 lanes, on AVX2 and on NEON, and asks llvm-mca for NEON's cycles.

A loop's count is that of its likely path, inner loops once, without the cold code that follows the function's return.
Exits with 1 if NEON takes more than 2.2 times as many in any loop.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from driver import add_program_arguments, existing_file, print_heading, print_line

LIMIT = 2.2
# A scene, its kernel, and whether the loop is the largest with none inside it, or else the largest of all.
LOOPS = [
    ("compute/matmul-blocked", "compute", False),
    ("compute/nbody", "compute", True),
    ("compute/sha256", "compute", True),
    ("compute/int8", "compute", True),
    ("compute/blur", "compute", True),
    ("wide/memory-structures", "compute", True),
    ("graphics/skinning", "vertex", False),
    ("graphics/lit", "setup", False),
    ("graphics/lit", "fragment_quads", False),
    ("graphics/pbr", "fragment_quads", False),
    ("graphics/raymarch", "fragment_quads", True),
]


def listing_of(program: Path, manifest: Path, backend: str, scene: str, kernel: str) -> list[str]:
    """The first kernel of that name, with its bytes. Later ones may be its variants for lockstep."""
    settings = {"PUMICE_BACKEND": backend, "PUMICE_DEBUG": "asm,perf", "PUMICE_CACHE": "off", "PUMICE_THREADS": "1",
                "VK_ICD_FILENAMES": str(manifest), "VK_DRIVER_FILES": str(manifest)}
    with subprocess.Popen([str(program), scene, "--seconds", "0", "--size", "64x64"], env=os.environ | settings,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        log = process.communicate()[1]
    Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)
    parts = re.split(r"^pumice: (.*):\n", log, flags=re.MULTILINE)
    listings = [text.splitlines() for name, text in zip(parts[1::2], parts[2::2]) if name == kernel]
    if not listings:
        sys.exit(f"{scene} made no {kernel} kernel on {backend}: {log[-200:]}")
    return listings[0]


def hot_loop(listing: list[str], innermost: bool) -> list[str]:
    """A loop ends with a branch back to its label."""
    code: list[str] = []
    labels: dict[str, int] = {}
    loops = []
    for line in listing:
        words = line.partition(";")[0].split()
        if not words:
            continue
        if words[0] == "ret":
            break
        if words[0].endswith(":"):
            labels[words[0][:-1]] = len(code)
            continue
        code.append(line)
        if words[-1] in labels and words[0] not in ("adr", "lea"):
            loops.append(range(labels[words[-1]], len(code)))
    if innermost:
        loops = [loop for loop in loops if not any(loop.start < other.start < loop.stop for other in loops)]
    chosen = max(loops, key=len)
    return code[chosen.start:chosen.stop]


def disassemble(loop: list[str]) -> list[str]:
    """One of asmjit's lines may be several instructions, and is not always in LLVM's syntax."""
    code = bytes.fromhex("".join(line.partition(";")[2].replace(".", "0") for line in loop))
    text = subprocess.run(["llvm-mc", "--disassemble", "-triple=aarch64", "-mattr=+lse,+dotprod"], check=True,
                          input=" ".join(map(hex, code)), capture_output=True, text=True).stdout
    return [line for line in text.splitlines() if not line.strip().startswith(".")]


def cycles_of(instructions: list[str], mca: str, core: str) -> float:
    report = subprocess.run([mca, "-mtriple=aarch64", f"-mcpu={core}", "-iterations=100"], check=True,
                            input="\n".join(instructions), capture_output=True, text=True).stdout
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / 100


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_arguments(parser)
    parser.add_argument("--other", nargs=2, type=existing_file, required=True, metavar=("PROGRAM", "MANIFEST"),
                        help="the build for Arm: a script that runs pumice-bench under an emulator, and the driver")
    parser.add_argument("--mca", default="llvm-mca",
                        help="it must model the core, as that of LLVM 19 does (default: %(default)s)")
    parser.add_argument("--core", default="neoverse-v2", help="(default: %(default)s)")
    arguments = parser.parse_args()
    print_heading(["Loop", "AVX2", "NEON", "Ratio", "Calls", "Cycles"])
    worst = 0.0
    for scene, kernel, innermost in LOOPS:
        avx2 = hot_loop(listing_of(arguments.program, arguments.icd, "avx2", scene, kernel), innermost)
        program, manifest = arguments.other
        neon = disassemble(hot_loop(listing_of(program, manifest, "neon", scene, kernel), innermost))
        ratio = len(neon) / len(avx2)
        worst = max(worst, ratio)
        calls = sum(line.split()[0] in ("bl", "blr") for line in neon)
        cycles = cycles_of(neon, arguments.mca, arguments.core)
        print_line([f"{scene} {kernel}".removesuffix(" compute"), str(len(avx2)), str(len(neon)), f"{ratio:.2f}",
                    str(calls), f"{cycles:.0f}"])
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
