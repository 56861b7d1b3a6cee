#!/usr/bin/env python3
"""Stands in for deqp-vk in the runner's tests. The last part of a case's name says how the case behaves."""

import os
import signal
import sys
import time

CASES = ([f"big.family{family}.pass{index}" for family in range(2) for index in range(500)]
         + [f"small.family{family}.pass" for family in range(10)]
         + [f"faults.each.{name}" for name in ("pass1", "crash", "fail", "quit", "unsupported", "warning", "pass2")]
         + ["slow.each.hang", "slow.each.pass", "teardown.each.crash_later"])


def run_case(behaviour: str) -> None:
    if behaviour == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    elif behaviour == "quit":
        sys.exit(0)
    elif behaviour == "hang":
        time.sleep(600)
    elif behaviour == "fail":
        print("driver says <\x1b[31m>\n  Fail (wrong \"pixel\", 3 & 4)")
    elif behaviour == "unsupported":
        print("  NotSupported (needs VK_KHR_ray_query)")
    elif behaviour == "warning":
        print("  QualityWarning (imprecise)")
    else:
        print(f"  Pass (on {os.environ['VK_ICD_FILENAMES']})", flush=True)
        if behaviour == "crash_later":
            os.kill(os.getpid(), signal.SIGKILL)


def main() -> None:
    options = dict(argument.split("=", 1) for argument in sys.argv[1:])
    if options.get("--deqp-runmode") == "stdout-caselist":
        print("GROUP: dEQP-VK.big")
        print("\n".join(f"TEST: dEQP-VK.{case}" for case in CASES))
        return
    if "broken" in os.environ["VK_ICD_FILENAMES"]:
        sys.exit("FATAL ERROR: no device")
    with open(options["--deqp-caselist-file"]) as file:
        chosen = set(file.read().split())
    for case in CASES:
        if f"dEQP-VK.{case}" in chosen:
            print(f"\nTest case 'dEQP-VK.{case}'..", flush=True)
            run_case(case.rpartition(".")[2])
    print("\nDONE!\n\nTest run totals:")


if __name__ == "__main__":
    main()
