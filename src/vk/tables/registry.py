"""Reads from vk.xml the part of Vulkan that the driver supports."""

import re
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator
from xml.etree.ElementTree import Element

CORE_MINOR_VERSION = 4


@dataclass(frozen=True)
class Member:
    """A parameter of a command, or a member of a structure."""

    name: str
    base: str  # The type without qualifiers, pointers or extents.
    type: str
    extents: str


@dataclass(frozen=True)
class Struct:
    name: str
    structure_type: str
    extends: list[str]
    members: list[Member]


@dataclass(frozen=True)
class Command:
    name: str  # After aliases are followed.
    result: str
    success_codes: list[str]
    parameters: list[Member]


@dataclass(frozen=True)
class Provision:
    """One name of a command, and the core version or extension that brings it."""

    name: str
    command: Command
    minor_version: int
    extension: str


@dataclass(frozen=True)
class Extension:
    name: str
    level: str
    version: int


def for_vulkan(elements: list[Element]) -> list[Element]:
    return [element for element in elements if "vulkan" in element.get("api", "vulkan").split(",")]


def name_of(element: Element) -> str:
    return element.get("name") or element.findtext("name") or element.findtext("proto/name") or ""


def read_member(element: Element) -> Member:
    parts = [element.text or ""]
    for child in element:
        if child.tag != "comment":
            parts += ["@" if child.tag == "name" else child.text or "", child.tail or ""]
    before, after = "".join(parts).split("@")
    return Member(name_of(element), element.findtext("type", ""), " ".join(before.split()), after.strip())


class Registry:
    def __init__(self, path: Path, extension_names: list[str]) -> None:
        root = ElementTree.parse(path).getroot()
        self._types = {name_of(element): element for element in for_vulkan(root.findall("types/type"))}
        self._commands = {name_of(element): element for element in for_vulkan(root.findall("commands/command"))}
        known = {name_of(element): element for element in root.findall("extensions/extension")}
        versions = [
            version
            for version in for_vulkan(root.findall("feature"))
            if self._minor_version(version) <= CORE_MINOR_VERSION
        ]
        self._providers = versions + [known[name] for name in extension_names]
        self._supported = {name_of(provider) for provider in self._providers}
        self.extensions = [self._read_extension(known[name]) for name in extension_names]

    def provisions(self) -> list[Provision]:
        found = {
            (name_of(command), self._minor_version(provider), name_of(provider) if provider.tag == "extension" else "")
            for provider, command in self._required("command")
        }
        return [Provision(name, self._read_command(name), minor, extension) for name, minor, extension in sorted(found)]

    def unsupported_commands(self, extension: str) -> list[str]:
        """Those that the extension brings only together with others that are not supported."""
        provider = next(provider for provider in self._providers if name_of(provider) == extension)
        supported = {name_of(command) for owner, command in self._required("command") if owner is provider}
        return sorted({name_of(command) for command in provider.findall("require/command")} - supported)

    def structs(self) -> list[Struct]:
        """The structures that have an sType."""
        structs = []
        for element in self._required_types("struct"):
            members = for_vulkan(element.findall("member"))
            if structure_type := members[0].get("values"):
                extends = element.get("structextends", "").split(",")
                structs.append(Struct(name_of(element), structure_type, extends, list(map(read_member, members[2:]))))
        return structs

    def members(self, struct: str) -> list[Member]:
        return list(map(read_member, for_vulkan(self._types[struct].findall("member"))))

    def handles(self) -> list[str]:
        return [name_of(element) for element in self._required_types("handle")]

    def _required_types(self, category: str) -> list[Element]:
        names = {name_of(self._follow(self._types, name_of(element))) for _, element in self._required("type")}
        return [self._types[name] for name in sorted(names) if self._types[name].get("category") == category]

    def _required(self, tag: str) -> Iterator[tuple[Element, Element]]:
        for provider in self._providers:
            for block in for_vulkan(provider.findall("require")):
                if all(self._holds(block.get(key, "")) for key in ("depends", "feature", "extension")):
                    yield from ((provider, element) for element in block.findall(tag))

    def _holds(self, condition: str) -> bool:
        """Evaluates names joined by "+" (and) and "," (or), innermost parentheses first."""

        def flat(text: str) -> bool:
            return any(all(name in self._supported or not name for name in way.split("+")) for way in text.split(","))

        while "(" in condition:
            condition = re.sub(r"\(([^()]*)\)", lambda group: "" if flat(group[1]) else "false", condition)
        return flat(condition)

    def _read_command(self, name: str) -> Command:
        element = self._follow(self._commands, name)
        parameters = list(map(read_member, for_vulkan(element.findall("param"))))
        success_codes = element.get("successcodes", "").split(",")
        return Command(name_of(element), element.findtext("proto/type", ""), success_codes, parameters)

    @staticmethod
    def _read_extension(element: Element) -> Extension:
        version = next(enum for enum in element.findall("require/enum") if name_of(enum).endswith("_SPEC_VERSION"))
        return Extension(name_of(element), element.get("type", "").title(), int(version.get("value", "")))

    @staticmethod
    def _minor_version(provider: Element) -> int:
        return int(provider.get("number", "").split(".")[1]) if provider.tag == "feature" else 0

    @staticmethod
    def _follow(elements: dict[str, Element], name: str) -> Element:
        while alias := elements[name].get("alias"):
            name = alias
        return elements[name]
