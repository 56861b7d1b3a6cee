"""Files that release 0.1.0 wrote still open. Arguments: pumice-run, pumice-cache and pumice-bench.

In release-0.1.0/, cache/ is from `pumice-bench compute/nbody`. results.csv is from tests/conformance/run.py, on a
stand-in for deqp-vk that supported every case.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

RUN, CACHE_TOOL, BENCH = sys.argv[1:4]
HERE = Path(__file__).resolve().parent
OLD = HERE / "release-0.1.0"


class Upgrade(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(OLD / "cache", self.folder / "pumice", copy_function=shutil.copyfile)

    def output_of(self, *command: str | Path) -> str:
        environment = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(self.folder)}
        return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    def ask(self, *arguments: str) -> Any:
        return json.loads(self.output_of(CACHE_TOOL, "--json", *arguments))

    def test_an_entry_is_listed_as_it_was_but_stale(self) -> None:
        (entry,) = self.ask("list")
        expected = {"key": "2075dfc29af53976bce3d8662204b3ba", "stage": "compute", "entry_point": "main",
                    "source": None, "size_bytes": 4336, "instructions": 140, "compile_time_ms": 0.152, "stale": True}
        self.assertEqual({field: entry[field] for field in expected}, expected)

    def test_the_driver_adds_to_the_folder_and_pruning_takes_only_the_old(self) -> None:
        self.output_of(RUN, BENCH, "compute/nbody", "--seconds", "0")
        report = self.ask("verify")
        self.assertEqual((report["intact"], report["stale"], report["damaged"]), (1, 1, []))
        self.assertEqual(self.ask("prune", "--unusable")["removed"], 1)
        self.assertEqual([entry["stale"] for entry in self.ask("list")], [False])

    def test_results_serve_as_a_baseline(self) -> None:
        runner = HERE.parent / "conformance"
        summary = self.output_of(sys.executable, runner / "run.py", "--deqp", runner / "fake_deqp.py",
                                 "--icd", Path(RUN).parent.parent / "icd/pumice_icd.json", "--output", self.folder,
                                 "--baseline", OLD / "results.csv", "faults.each.unsupported")
        self.assertIn("Not supported, but passed in the baseline", summary)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
