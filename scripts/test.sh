#!/usr/bin/env bash
# Builds everything and runs the tests. Arguments go to `meson test`: a test's name, or --list, for example.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${build_packages[@]}" "${test_packages[@]}"
build_targets all
log=$build/meson-logs/testlog.json
rm -f "$log"
status=0
meson test -C "$build" --print-errorlogs "$@" || status=$?
[[ ! -f $log ]] || python3 "$root/scripts/count_tests.py" "$log"
exit "$status"
