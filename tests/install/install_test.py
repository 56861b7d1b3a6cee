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

    def test_the_tools_run_and_have_their_manuals(self) -> None:
        for tool in ("pumice-cache", "pumice-run"):
            self.assertRegex(output_of(self.prefix / "bin" / tool, "--version"), rf"^{tool} \d")
            self.assertTrue((self.prefix / f"share/man/man1/{tool}.1").is_file())

    def test_pumice_run_finds_the_manifest_that_was_installed_with_it(self) -> None:
        (manifest,) = self.prefix.rglob("pumice_icd.*.json")
        self.assertEqual(output_of(self.prefix / "bin/pumice-run", "printenv", "VK_DRIVER_FILES"), f"{manifest}\n")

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
