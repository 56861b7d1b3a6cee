"""Tests pumice-run in a build folder. Arguments: that program, and pumice-bench."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUN, BENCH = (Path(argument).resolve() for argument in sys.argv[1:3])
MANIFEST = RUN.parent.parent / "icd/pumice_icd.json"
WORK = f"'{BENCH}' demo/island --size 16x16 --seconds 0"
FINDINGS, NO_WORK, OWN_FAILURE = 121, 122, 125
# Without a verdict to give, pumice-run becomes the program. With one it stays, as its parent.
BOTH_WAYS = ["--gl", "--check"]
# Prints the name of each signal that arrives, until it is SIGTERM.
LISTENER = """
import signal
wanted = {signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGTERM:
    print(signal.Signals(number).name, flush=True)
raise SystemExit(7)
"""


class Run(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tmp").mkdir()
        self.environment = {"PATH": os.environ["PATH"], "TMPDIR": str(self.folder / "tmp"), "PUMICE_CACHE": "off"}

    def run_tool(self, *arguments: str | Path, tool: Path = RUN, **settings: str) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([tool, *arguments], env=self.environment | settings, cwd=self.folder, input="input\n",
                                capture_output=True, text=True)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        return result

    def variables(self, *options: str, **settings: str) -> dict[str, str]:
        result = self.run_tool(*options, "env", tool=RUN, **settings)
        self.assertEqual(result.returncode, 0, result.stderr)
        return dict(line.split("=", 1) for line in result.stdout.splitlines())

    def listen(self, option: str, *launcher: str, terminal: int | None = None) -> subprocess.Popen[str]:
        process = self.enterContext(subprocess.Popen([*launcher, RUN, option, sys.executable, "-c", LISTENER],
                                                     env=self.environment, stdin=terminal, stdout=subprocess.PIPE,
                                                     text=True))
        self.addCleanup(process.kill)
        self.expect_line(process, "ready")
        return process

    def expect_line(self, process: subprocess.Popen[str], line: str) -> None:
        assert process.stdout
        self.assertEqual(process.stdout.readline().strip(), line)

    def test_pumice_is_the_only_device_whatever_was_chosen_before(self) -> None:
        (self.folder / "link").symlink_to(RUN)
        result = self.run_tool("vulkaninfo", "--summary", tool=self.folder / "link", VK_DRIVER_FILES="other.json",
                               VK_ICD_FILENAMES="other.json", VK_LOADER_DRIVERS_SELECT="*lvp*")
        self.assertRegex(result.stdout, r"deviceName\s*= Pumice")
        self.assertEqual(result.stdout.count("deviceName"), 1)

    def test_settings_for_clients_give_way_to_the_users(self) -> None:
        plain = self.variables(QSG_RHI_BACKEND="opengl", PUMICE_THREADS="3")
        self.assertLessEqual({"GGML_VK_VISIBLE_DEVICES": "0", "GSK_RENDERER": "vulkan", "QSG_RHI_BACKEND": "opengl",
                              "PUMICE_THREADS": "3"}.items(), plain.items())
        self.assertFalse({"PUMICE_CONFORMANCE_VERSION", "LIBGL_ALWAYS_SOFTWARE", "PUMICE_CHECK"} & plain.keys())

    def test_gl_runs_on_zink_although_llvmpipe_was_chosen(self) -> None:
        result = self.run_tool("--gl", "xvfb-run", "-a", "glxinfo", "-B", GALLIUM_DRIVER="llvmpipe")
        self.assertRegex(result.stdout, "renderer string: zink.*Pumice")

    def test_only_wgpu_gets_a_conformance_version(self) -> None:
        cases = [("--gl", "", "0.0.0.0"), ("--wgpu", "", "1.0.0.0"), ("--wgpu", "1.3.2.0", "1.3.2.0")]
        for option, chosen, version in cases:
            result = self.run_tool(option, "vulkaninfo", "--summary", tool=RUN, PUMICE_CONFORMANCE_VERSION=chosen)
            self.assertRegex(result.stdout, rf"conformanceVersion\s*= {version}")

    def test_check_is_switched_on(self) -> None:
        self.assertEqual(self.variables("--check")["PUMICE_CHECK"], "all")
        self.assertEqual(self.variables("--check=race,abort")["PUMICE_CHECK"], "race,abort")

    def test_profile_joins_the_users_words(self) -> None:
        self.assertEqual(self.variables("--profile", PUMICE_DEBUG="stats")["PUMICE_DEBUG"], "stats,profile")
        self.assertIn("pumice: profile", self.run_tool("--profile", "sh", "-c", WORK).stderr)

    def test_arguments_streams_and_status_are_the_programs(self) -> None:
        for option in BOTH_WAYS:
            result = self.run_tool(option, "sh", "-c", 'cat; printf "%s|" "$@" >&2; exit 3', "sh", "--help", "a b", "")
            self.assertEqual((result.returncode, result.stdout, result.stderr), (3, "input\n", "--help|a b||"))

    def test_a_signal_that_ends_the_program_ends_the_tool(self) -> None:
        for option in BOTH_WAYS:
            self.assertEqual(self.run_tool(option, "--", "sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)

    def test_signals_reach_the_program(self) -> None:
        for option in BOTH_WAYS:
            process = self.listen(option)
            for number in (signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
                process.send_signal(number)
                self.expect_line(process, number.name)
            process.terminate()
            self.assertEqual(process.wait(), 7)

    def test_ctrl_c_reaches_the_program_once(self) -> None:
        keyboard, terminal = pty.openpty()
        process = self.listen("--check", "setsid", "--ctty", terminal=terminal)
        os.write(keyboard, b"\x03")
        self.expect_line(process, "SIGINT")
        process.terminate()
        self.assertEqual(process.communicate()[0], "")

    def test_the_program_does_not_outlive_the_tool(self) -> None:
        process = self.listen("--check")
        process.kill()
        self.assertEqual(process.communicate(timeout=60)[0], "")

    def test_require_wants_work_and_takes_a_childs(self) -> None:
        idle = self.run_tool("--require", "vulkaninfo", "--summary")
        self.assertEqual(idle.returncode, NO_WORK)
        self.assertIn("'vulkaninfo' ran no work on Pumice", idle.stderr)
        self.assertEqual(self.run_tool("--require", "sh", "-c", f"cd / && {WORK}; true").returncode, 0)
        self.assertEqual(self.run_tool("--require", "false").returncode, 1)

    def test_nested_runs_each_judge_their_own_program(self) -> None:
        script = f"'{RUN}' --require {WORK} >&2; echo $?; '{RUN}' --require true; echo $?"
        result = self.run_tool("--require", "sh", "-c", script, PUMICE_USED_FILE="used")
        self.assertEqual((result.returncode, result.stdout), (0, f"0\n{NO_WORK}\n"))
        self.assertRegex((self.folder / "used").read_text(), r"\A\d+ pumice-bench\n\Z")

    def test_only_new_findings_fail_and_the_users_file_gets_them(self) -> None:
        file = self.folder / "findings.jsonl"
        file.write_text('{"kind":"barrier"}\n')
        self.assertEqual(self.run_tool("--check", "true", PUMICE_CHECK_FILE=file.name).returncode, 0)
        report = """cd / && echo '{"kind":"race"}' >> "$PUMICE_CHECK_FILE" """
        result = self.run_tool("--check", "sh", "-c", report, PUMICE_CHECK_FILE=file.name)
        self.assertEqual((result.returncode, result.stderr), (FINDINGS, "pumice-run: the checker made 1 finding\n"))
        self.assertEqual(file.read_text(), '{"kind":"barrier"}\n{"kind":"race"}\n')
        self.assertEqual(self.run_tool("--check", "sh", "-c", report + "; exit 5").returncode, 5)

    def test_another_driver_can_be_named(self) -> None:
        shutil.copy(MANIFEST, self.folder / "other.json")
        self.assertEqual(self.variables("--icd", "other.json")["VK_DRIVER_FILES"], str(self.folder / "other.json"))

    def test_mistakes_are_named_before_the_program_starts(self) -> None:
        def expect(status: int, message: str, result: subprocess.CompletedProcess[str]) -> None:
            self.assertEqual((result.returncode, result.stdout), (status, ""))
            self.assertIn(message, result.stderr)

        expect(OWN_FAILURE, "no program", self.run_tool("--gl"))
        expect(OWN_FAILURE, r"'--\x1b' is not an option", self.run_tool("--\x1b", "env"))
        expect(OWN_FAILURE, "names no kind", self.run_tool("--check=", "env"))
        expect(OWN_FAILURE, "'rase' is not one of", self.run_tool("--check=rase", "env"))
        expect(OWN_FAILURE, "'--icd' needs a value", self.run_tool("--icd"))
        expect(OWN_FAILURE, "'none.json' is not a file", self.run_tool("--icd=none.json", "env"))
        expect(OWN_FAILURE, "PUMICE_THREADS: 'many'", self.run_tool("env", PUMICE_THREADS="many"))
        expect(OWN_FAILURE, "cannot write no/file", self.run_tool("--check", "env", PUMICE_CHECK_FILE="no/file"))
        expect(OWN_FAILURE, "TMPDIR", self.run_tool("--require", "env", TMPDIR="none"))
        expect(OWN_FAILURE, "cannot find the driver", self.run_tool("env", tool=shutil.copy(RUN, self.folder / "copy")))
        for option in BOTH_WAYS:
            expect(127, "cannot run 'no-such-program'", self.run_tool(option, "no-such-program"))
            expect(126, "Permission denied", self.run_tool(option, MANIFEST))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
