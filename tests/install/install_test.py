"""Installs a build into a temporary DESTDIR, and checks what arrives. Arguments: the build folder and its prefix."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD, PREFIX = sys.argv[1:3]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Install(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", self.root)
        self.prefix = self.root / PREFIX.lstrip("/")
        (self.driver,) = self.prefix.rglob("libvulkan_pumice.so")

    def test_the_manifest_lies_where_the_loader_looks_and_names_the_driver(self) -> None:
        (manifest,) = (self.prefix / "share/vulkan/icd.d").glob("pumice_icd.*.json")
        named = json.loads(manifest.read_text())["ICD"]["library_path"]
        self.assertEqual(named, f"/{self.driver.relative_to(self.root)}")

    def test_the_tool_runs_and_has_its_manual(self) -> None:
        self.assertRegex(output_of(self.prefix / "bin/pumice-cache", "--version"), r"^pumice-cache \d")
        self.assertTrue((self.prefix / "share/man/man1/pumice-cache.1").is_file())

    def test_only_the_loaders_entry_points_are_exported(self) -> None:
        symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", self.driver).split()
        self.assertCountEqual(symbols, ["vk_icdGetInstanceProcAddr", "vk_icdGetPhysicalDeviceProcAddr",
                                        "vk_icdNegotiateLoaderICDInterfaceVersion"])

    def test_the_driver_links_to_little(self) -> None:
        lines = [line.split() for line in output_of("objdump", "--private-headers", self.driver).splitlines()]
        needed = {words[1].split(".")[0] for words in lines if words[:1] == ["NEEDED"] and words[1].startswith("lib")}
        self.assertLessEqual(needed, {"libc", "libm", "libgcc_s", "libstdc++", "libtbb"})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
