#!/usr/bin/env python3
"""Writes the tables behind grammar.hpp from the JSON grammar of SPIRV-Headers."""

import argparse
import json
import re
from pathlib import Path
from typing import Any, Iterator

Json = dict[str, Any]

FAMILIES = {
    "Annotation": "Annotation",
    "Arithmetic": "Arithmetic",
    "Atomic": "Atomic",
    "Bit": "Bit",
    "Composite": "Composite",
    "Constant-Creation": "Constant",
    "Conversion": "Conversion",
    "Derivative": "Derivative",
    "Group": "Subgroup",
    "Image": "Image",
    "Memory": "Memory",
    "Non-Uniform": "Subgroup",
    "Relational_and_Logical": "Relational",
    "Type-Declaration": "Type",
}
# The grammar gives these no class of their own.
RAY_QUERY_NAMES = "Op(RayQuery.*|ConvertUToAccelerationStructure)KHR"
NAMED_KINDS = ("BuiltIn", "Capability", "StorageClass", "ExecutionMode")
ALL_OPERANDS = 0xFFFF


def leading_ids(operands: list[Json]) -> int:
    """Counts the operands, after the result, that are certain to be ids."""
    count = 0
    for operand in operands:
        kind = operand["kind"]
        if kind in ("IdResultType", "IdResult"):
            continue
        if not kind.startswith(("Id", "PairIdRefIdRef")):
            break
        if operand.get("quantifier") == "*":
            return ALL_OPERANDS
        count += 1
    return count


def opcode_table(instructions: list[Json]) -> Iterator[str]:
    rows = {entry["opcode"]: entry for entry in reversed(instructions)}
    opcodes = sorted(rows)
    yield "constexpr OpGrammar kRows[] = {"
    yield '{"an unknown instruction"},'
    for opcode in opcodes:
        operands = rows[opcode].get("operands", [])
        kinds = [operand["kind"] for operand in operands]
        family = FAMILIES.get(rows[opcode].get("class", ""), "Other")
        if re.fullmatch(RAY_QUERY_NAMES, rows[opcode]["opname"]):
            family = "RayQuery"
        flags = ", ".join(str(kind in kinds).lower() for kind in ("IdResultType", "IdResult"))
        yield f'{{"{rows[opcode]["opname"]}", Family::{family}, {flags}, {leading_ids(operands)}}},'
    yield "};"
    row_of = {opcode: row + 1 for row, opcode in enumerate(opcodes)}
    yield "constexpr uint16_t kRowOf[] = {"
    yield ",".join(str(row_of.get(opcode, 0)) for opcode in range(opcodes[-1] + 1))
    yield "};"
    yield "const OpGrammar& grammarOf(uint32_t opcode) {"
    yield "return kRows[opcode < std::size(kRowOf) ? kRowOf[opcode] : 0];"
    yield "}"


def name_function(kind: Json) -> Iterator[str]:
    names = {entry["value"]: entry["enumerant"] for entry in reversed(kind["enumerants"])}
    yield f"const char* nameOf{kind['kind']}(uint32_t value) {{"
    yield "switch (value) {"
    yield from (f'case {value}: return "{name}";' for value, name in sorted(names.items()))
    yield "default: return kUnknownName;"
    yield "}}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammar", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    grammar = json.loads(arguments.grammar.read_text(encoding="utf-8"))
    lines = ['#include "compiler/spirv/grammar.hpp"', "#include <iterator>", "namespace pumice::spirv {"]
    lines += opcode_table(grammar["instructions"])
    for kind in grammar["operand_kinds"]:
        if kind["kind"] in NAMED_KINDS:
            lines += name_function(kind)
    arguments.output.write_text("\n".join([*lines, "}\n"]), encoding="utf-8")


if __name__ == "__main__":
    main()
