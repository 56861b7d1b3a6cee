#!/usr/bin/env bash
# Builds Pumice, then renders the demo or runs a program on it.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then
  echo "usage: $0                             render the demo to build/demo.png"
  echo "       $0 [OPTIONS] PROGRAM [ARGS]    run a program on Pumice, through pumice-run"
  echo "docs/clients.md has the options."
  exit 0
fi

run=$build/tools/pumice-run
if (($#)); then
  build_targets icd/libvulkan_pumice.so tools/pumice-run
  exec "$run" "$@"
fi
build_targets icd/libvulkan_pumice.so tools/pumice-run bench/pumice-bench
exec "$run" "$build/bench/pumice-bench" demo/island --output "$build/demo.png"
