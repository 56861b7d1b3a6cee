#!/usr/bin/env bash
# Builds with Clang, AddressSanitizer and UndefinedBehaviorSanitizer in build-sanitize/, and runs tests there. Arguments
# go to `meson test`.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${build_packages[@]}" "${test_packages[@]}" "${sanitizer_packages[@]}"
build=$root/build-sanitize
# shellcheck disable=SC2119
configure_sanitized
# LeakSanitizer cannot check a forked child, whose other threads are gone, and says so where that test wants silence.
# AddressSanitizer ends a process that has no mapping left for the sanitizer's own use.
export GTEST_FILTER=-Guest.AForkedChildMakesItsOwnDevice:Sparse.RunningOutOfMappingsLosesTheDevice
export UBSAN_OPTIONS=print_stacktrace=1
meson test -C "$build" --print-errorlogs --timeout-multiplier 4 "$@"
