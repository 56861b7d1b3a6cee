#!/usr/bin/env python3
"""Tests run.py from the outside, against a stand-in for deqp-vk."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from runner.results import read_results

HERE = Path(__file__).resolve().parent


class RunTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.icd = self.write("icd.json", "{}")

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def invoke(self, *arguments: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, str(HERE / "run.py"), "--deqp", str(HERE / "fake_deqp.py"), "--icd", self.icd,
                   "--output", str(self.folder), *arguments]
        process = subprocess.run(command, env={**os.environ, "XDG_CACHE_HOME": str(self.folder)}, text=True,
                                 capture_output=True)
        self.assertEqual(process.returncode, status, process.stdout + process.stderr)
        return process

    def listed(self, *arguments: str) -> list[str]:
        return self.invoke("--list", *arguments).stdout.split()

    def statuses(self) -> dict[str, str]:
        return {result.case.rpartition(".")[2]: result.status for result in read_results(self.folder / "results.csv")}

    def test_patterns_match_whole_parts_of_names(self) -> None:
        self.assertEqual(self.listed("big.family1.pass1"), ["dEQP-VK.big.family1.pass1"])
        self.assertEqual(len(self.listed("dEQP-VK.big.*.pass1*")), 2 * 111)
        self.assertEqual(len(self.listed("big", "--exclude", "*.family0", "--exclude", "*9")), 450)
        self.assertIn("no case matches 'bi'", self.invoke("small", "bi", status=2).stderr)

    def test_sample_is_seeded_and_has_every_family(self) -> None:
        arguments = ["big", "small", "--sample", "30", "--seed"]
        first = self.listed(*arguments, "1")
        self.assertEqual(len(set(first)), 30)
        self.assertEqual(len({case.rpartition(".")[0] for case in first}), 12)
        self.assertEqual(first, self.listed(*arguments, "1"))
        self.assertNotEqual(first, self.listed(*arguments, "2"))

    def test_shards_partition_the_sample(self) -> None:
        arguments = ["all", "--sample", "101", "--seed", "5"]
        shards = [case for index in "123" for case in self.listed(*arguments, "--shard", f"{index}/3")]
        self.assertCountEqual(shards, self.listed(*arguments))

    def test_parallel_sample_runs_on_the_chosen_driver_and_estimates_the_whole(self) -> None:
        self.assertIn("1,010 of 1,010", self.invoke("big", "small", "--sample", "200", "-j", "3").stdout)
        self.assertEqual([result.message for result in read_results(self.folder / "results.csv")],
                         [f"on {self.icd}"] * 200)

    def test_survives_crashes_and_hangs(self) -> None:
        self.invoke("faults", "slow", "teardown", "--timeout", "2", status=1)
        self.assertEqual(self.statuses(), {
            "pass1": "Pass", "crash": "Crash", "fail": "Fail", "quit": "Crash", "unsupported": "NotSupported",
            "warning": "QualityWarning", "pass2": "Pass", "hang": "Timeout", "pass": "Pass", "crash_later": "Crash"})

    def test_reports_keep_messages_as_text(self) -> None:
        summary = self.invoke("faults", status=1).stdout
        self.assertIn('wrong "pixel", 3 & 4 | driver says', summary)
        self.assertNotIn("\x1b", summary)
        self.assertIn("needs VK_KHR_ray_query", (self.folder / "summary.txt").read_text())
        suite = ElementTree.parse(self.folder / "junit.xml").getroot()[0]
        self.assertEqual([suite.get(name) for name in ("tests", "failures", "skipped")], ["7", "3", "1"])
        self.assertEqual([failure.get("message") for failure in suite.findall("*[@name='fail']/failure")],
                         ['wrong "pixel", 3 & 4'])

    def test_failures_can_be_run_again(self) -> None:
        self.invoke("faults", status=1)
        self.invoke("--cases", str(self.folder / "failures.txt"), status=1)
        self.assertEqual(set(self.statuses()), {"crash", "fail", "quit"})

    def test_unknown_case_is_a_failure(self) -> None:
        self.invoke("--cases", self.write("cases", "small.family0.pass\nsmall.family0.absent\n"), status=1)
        self.assertEqual(self.statuses(), {"pass": "Pass", "absent": "Missing"})

    def test_expected_failures_need_a_reason(self) -> None:
        self.invoke("faults.each.fail", "--expected", self.write("good", "faults.*.fail: the test is wrong"))
        refused = self.invoke("faults.each.fail", "--expected", self.write("bad", "faults.each.fail"), status=2)
        self.assertIn("gives no reason", refused.stderr)

    def test_baseline_shows_what_another_driver_supports(self) -> None:
        baseline = self.write("peer.csv", "case,status,message,seconds\nfaults.each.unsupported,Pass,,0\n")
        self.assertIn("needs VK_KHR_ray_query", self.invoke("faults.each.unsupported", "--baseline", baseline).stdout)

    def test_stops_at_the_failure_limit(self) -> None:
        self.assertIn("5 cases did not run", self.invoke("faults", "--max-failures", "1", status=1).stdout)

    def test_driver_that_cannot_start_ends_the_run(self) -> None:
        self.icd = self.write("broken.json", "{}")
        self.assertIn("no device", self.invoke("all", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
