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

    def write(self, name: str, text: str, encoding: str = "utf-8") -> str:
        (self.folder / name).write_text(text, encoding)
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

    def test_expected_failures_may_have_a_byte_order_mark(self) -> None:
        self.invoke("faults.each.fail", "--expected", self.write("rules", "faults.*.fail: wrong\r\n", "utf-8-sig"))
        self.assertIn("expected failure: wrong", (self.folder / "junit.xml").read_text())

    def test_expected_failure_that_could_never_match_is_refused(self) -> None:
        rules = self.write("rules", "# Known\nfaults.each.fail faults.each.quit: wrong\n")
        self.assertIn("rules:2: 'faults.each.fail faults", self.invoke("faults", "--expected", rules, status=2).stderr)

    def test_case_list_may_have_a_byte_order_mark(self) -> None:
        cases = self.write("cases", "dEQP-VK.small.family3.pass\r\n\r\n", "utf-8-sig")
        self.assertEqual(self.listed("--cases", cases), ["dEQP-VK.small.family3.pass"])

    def test_case_list_may_be_deqps_own(self) -> None:
        cases = self.write("cases", "Writing test log into TestResults.qpa\ndEQP Core git (0x1) starting..\n"
                                    "  target implementation = 'Default'\nGROUP: dEQP-VK.small\n"
                                    "GROUP: dEQP-VK.small.family3\nTEST: dEQP-VK.small.family3.pass\n")
        self.assertEqual(self.listed("--cases", cases), ["dEQP-VK.small.family3.pass"])

    def test_case_list_may_have_patterns_and_groups(self) -> None:
        cases = self.write("cases", "dEQP-VK.*.each.pass*\nsmall.family3  # a group\nteardown\nslow.each.pass\n")
        self.assertEqual([case.removeprefix("dEQP-VK.") for case in self.listed("--cases", cases)], [
            "faults.each.pass1", "faults.each.pass2", "slow.each.pass", "small.family3.pass",
            "teardown.each.crash_later"])
        self.assertEqual(self.listed("--cases", self.write("cases", "all\n"), "slow"), self.listed("slow"))
        self.assertIn("no case matches 'smal.*'",
                      self.invoke("--cases", self.write("cases", "smal.*\n"), status=2).stderr)

    def test_utf16_is_named_as_the_cause(self) -> None:
        for option in ("--cases", "--expected", "--baseline"):
            for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
                file = self.write("file", "small.family0.pass\n", encoding)
                self.assertIn("UTF-16", self.invoke("small", option, file, status=2).stderr)

    def test_baseline_may_have_been_saved_by_an_editor_or_a_spreadsheet(self) -> None:
        plain = "case,status,message,seconds\nfaults.each.unsupported,Pass,,0.125\n"
        for text in ("\ufeff" + plain, plain + "\n", plain.replace(",", "\t"), plain.replace(",", ", ") + ",,,\n",
                     "Our run\r\nStatus;Seconds;Case\r\nPass;0,125;dEQP-VK.faults.each.unsupported\r\n"):
            summary = self.invoke("faults.each.unsupported", "--baseline", self.write("peer.csv", text)).stdout
            self.assertIn("but passed in the baseline", summary, text)

    def test_baseline_that_cannot_be_used_says_why(self) -> None:
        for text, cause, status in (("name,result\n", "columns 'case' and 'status'", 2),
                                    ("case,status\na.b,Pass\na.c,ok\n", "peer.csv:3: 'ok' is not a status", 2),
                                    ("case,status\na.b,Pass\n", "has none of the chosen cases", 0)):
            self.assertIn(cause, self.invoke("small", "--baseline", self.write("peer.csv", text), status=status).stderr)

    def test_exclusion_that_matches_nothing_is_named(self) -> None:
        process = self.invoke("--list", "small", "--exclude", "*.family0", "--exclude", "smal")
        self.assertEqual(len(process.stdout.split()), 9)
        self.assertIn("--exclude 'smal' matches none", process.stderr)
        self.assertNotIn("family0", process.stderr)

    def test_stops_at_the_failure_limit(self) -> None:
        self.assertIn("5 cases did not run", self.invoke("faults", "--max-failures", "1", status=1).stdout)

    def test_driver_that_cannot_start_ends_the_run(self) -> None:
        self.icd = self.write("broken.json", "{}")
        self.assertIn("no device", self.invoke("all", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
