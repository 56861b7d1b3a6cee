#!/usr/bin/env python3
"""Names the build of the compiler by hashing its sources, so that cached IR is never read by different code."""

import argparse
import hashlib
from pathlib import Path

SUFFIXES = {".cpp", ".hpp", ".def", ".py"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--depfile", type=Path, required=True)
    parser.add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()

    sources = [path for folder in args.folders for path in sorted(folder.rglob("*")) if path.suffix in SUFFIXES]
    digest = hashlib.sha256()
    for path in sources:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    text = digest.hexdigest()
    args.output.write_text(
        '#include "compiler/cache/key.hpp"\n\n'
        f"pumice::Hash128 pumice::cache::buildId() {{ return {{0x{text[:16]}, 0x{text[16:32]}}}; }}\n"
    )
    # The folders are listed too, so that a new file is noticed.
    inputs = " ".join(str(path).replace(" ", "\\ ") for path in sources + args.folders)
    args.depfile.write_text(f"{args.output}: {inputs}\n")


if __name__ == "__main__":
    main()
