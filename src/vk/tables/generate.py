#!/usr/bin/env python3
"""Generates the driver's prototypes, entry-point table, and extension, feature and property tables."""

import argparse
import re
from pathlib import Path

from registry import Command, Member, Registry, Struct

# The loader knows all about layers.
LEFT_OUT = re.compile(r"vkEnumerate\w+LayerProperties")
# Properties that are arrays of the application's, with their lengths, which no table can fill in.
CALLERS_ARRAYS = re.compile(r"pCopy(Src|Dst)Layouts|copy(Src|Dst)LayoutCount|pLayeredApis")
SHADER_OBJECTS = "VK_EXT_shader_object"
DISPATCH_LEVELS = {
    "VkInstance": "Instance",
    "VkPhysicalDevice": "PhysicalDevice",
    "VkDevice": "Device",
    "VkQueue": "Device",
    "VkCommandBuffer": "Device",
}
# Keeps the window systems' headers out of the prototypes.
WINDOW_TYPES = {
    "xcb_connection_t": "void*",
    "Display": "void*",
    "wl_display": "void*",
    "xcb_visualid_t": "uint32_t",
    "VisualID": "uint64_t",
}
# Vulkan 1.1 gave these properties longer names when it gathered them into one structure.
RENAMED_PROPERTIES = {
    "supportedStages": "subgroupSupportedStages",
    "supportedOperations": "subgroupSupportedOperations",
    "quadOperationsInAllStages": "subgroupQuadOperationsInAllStages",
}


def without_vendor(name: str) -> str:
    return re.sub(r"(KHR|EXT)$", "", name)


def class_name(handle: str) -> str:
    return without_vendor(handle).removeprefix("Vk")


def function_name(command: Command) -> str:
    name = without_vendor(command.name).removeprefix("vk")
    return name[0].lower() + name[1:]


def prototype(command: Command, handles: list[str]) -> str:
    """Handles become objects, and a command that has one way to succeed returns nothing."""

    def parameter_type(index: int, parameter: Member) -> str:
        if parameter.type in handles:
            return class_name(parameter.type) + ("&" if index == 0 else "*")
        return WINDOW_TYPES.get(parameter.base, parameter.type + ("*" if parameter.extents else ""))

    result = "void" if command.success_codes == ["VK_SUCCESS"] else command.result
    parameters = ", ".join(parameter_type(*item) for item in enumerate(command.parameters))
    return f"{result} {function_name(command)}({parameters});"


def header(preamble: list[str], body: list[str]) -> list[str]:
    return ["#pragma once", "#include <vulkan/vulkan_core.h>", *preamble, "namespace pumice::vk {", *body, "}"]


def api_header(registry: Registry) -> list[str]:
    handles = registry.handles()
    body = []
    for handle in handles:
        name = class_name(handle)
        body += [
            f"struct {name};",
            f"inline {name}* from({handle} handle) {{ return reinterpret_cast<{name}*>(handle); }}",
            f"inline {handle} handleOf({name}* object) {{ return reinterpret_cast<{handle}>(object); }}",
        ]
    body.append("template <typename Struct> inline constexpr auto kStructureType = nullptr;")
    window_structs = []
    for struct in registry.structs():
        if any(member.base in WINDOW_TYPES for member in struct.members):
            window_structs.append(f"struct {struct.name};")
        else:
            body.append(f"template <> inline constexpr auto kStructureType<{struct.name}> = {struct.structure_type};")
    commands = [item.command for item in registry.provisions() if not LEFT_OUT.fullmatch(item.name)]
    body += ["namespace api {", *sorted({prototype(command, handles) for command in commands}), "}"]
    return header(window_structs, body)


def entry_point_rows(registry: Registry) -> list[str]:
    extensions = [extension.name for extension in registry.extensions]
    rows = []
    for item in registry.provisions():
        if not LEFT_OUT.fullmatch(item.name):
            level = DISPATCH_LEVELS.get(item.command.parameters[0].type, "Global")
            extension = extensions.index(item.extension) if item.extension else "kCore"
            returns_result = str(item.command.result == "VkResult").lower()
            function = function_name(item.command)
            rows.append(f"ENTRY_POINT({item.name}, {function}, {returns_result}, {level}, {item.minor_version}, "
                        f"{extension})")
    # Shader objects come with a command for every dynamic state, even those of extensions that are not supported.
    if SHADER_OBJECTS in extensions:
        rows += [f"IGNORED_STATE({name}, {extensions.index(SHADER_OBJECTS)})"
                 for name in registry.unsupported_commands(SHADER_OBJECTS)]
    return sorted(rows, key=lambda row: re.split(r"[(,]", row)[1])


def extending(registry: Registry, parent: str) -> list[Struct]:
    return [struct for struct in registry.structs() if parent in struct.extends]


def feature_structs(registry: Registry) -> list[Struct]:
    return extending(registry, "VkPhysicalDeviceFeatures2")


def property_structs(registry: Registry) -> list[Struct]:
    return extending(registry, "VkPhysicalDeviceProperties2")


def flat_name(member: Member) -> str:
    return RENAMED_PROPERTIES.get(member.name, member.name)


def flat_struct(name: str, base: str, structs: list[Struct]) -> list[str]:
    """One structure with each member of many, so that a fact that Vulkan reports twice is stated once."""
    members = {flat_name(member): member for struct in structs for member in struct.members}
    fields = [f"  {member.type} {name}{member.extents};" for name, member in members.items()]
    return [f"struct {name} {{", f"  {base} core;", *fields, "};"]


def capabilities_header(registry: Registry) -> list[str]:
    body = [f"inline constexpr uint32_t kExtensionCount = {len(registry.extensions)};"]
    body += flat_struct("Features", "VkPhysicalDeviceFeatures", feature_structs(registry))
    body += flat_struct("Properties", "VkPhysicalDeviceProperties", property_structs(registry))
    return header([], body)


def field_rows(table: str, flat: str, structs: list[Struct]) -> list[str]:
    rows = [
        f"  {{{struct.structure_type}, offsetof({struct.name}, {member.name}), offsetof({flat}, {flat_name(member)}), "
        f"sizeof({flat}::{flat_name(member)})}},"
        for struct in structs
        for member in struct.members
        if not CALLERS_ARRAYS.fullmatch(member.name)
    ]
    return [f"constexpr Field {table}[] = {{", *rows, "};"]


def capabilities_tables(registry: Registry, features: list[str]) -> list[str]:
    core = {member.name for member in registry.members("VkPhysicalDeviceFeatures")}
    return [
        "constexpr Extension kExtensions[] = {",
        *(f'  {{"{item.name}", {item.version}, ExtensionLevel::{item.level}}},' for item in registry.extensions),
        "};",
        *field_rows("kFeatureFields", "Features", feature_structs(registry)),
        *field_rows("kPropertyFields", "Properties", property_structs(registry)),
        "constexpr Features kFeatures = [] {",
        "  Features features{};",
        *(f"  features.{'core.' if name in core else ''}{name} = VK_TRUE;" for name in features),
        "  return features;",
        "}();",
    ]


def write_if_changed(path: Path, lines: list[str]) -> None:
    """Keeps the time stamp of an unchanged file, so that a new feature rebuilds little."""
    text = "\n".join(["// Generated from vk.xml. Do not edit.", *lines, ""])
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path, help="vk.xml")
    parser.add_argument("supported", type=Path, nargs="+", help="the lists of extensions and features")
    parser.add_argument("output", type=Path, help="the folder to write to")
    arguments = parser.parse_args()

    words = re.sub(r"#.*", "", "\n".join(path.read_text() for path in arguments.supported)).split()
    registry = Registry(arguments.registry, sorted(word for word in words if word.startswith("VK_")))
    features = [word for word in words if not word.startswith("VK_")]
    write_if_changed(arguments.output / "api.gen.hpp", api_header(registry))
    write_if_changed(arguments.output / "entry_points.gen.def", entry_point_rows(registry))
    write_if_changed(arguments.output / "capabilities.gen.hpp", capabilities_header(registry))
    write_if_changed(arguments.output / "capabilities.gen.def", capabilities_tables(registry, features))


if __name__ == "__main__":
    main()
