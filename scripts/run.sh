#!/usr/bin/env bash
# Builds Pumice, then renders the demo or runs a program on it.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ ${1-} == -* ]]; then
  echo "usage: $0                   render the demo to build/demo.png"
  echo "       $0 PROGRAM [ARGS]    run a program with Pumice as its Vulkan driver"
  [[ $1 == -h || $1 == --help ]] && exit 0
  exit 2
fi

use_pumice
if (($#)); then
  build_targets icd/libvulkan_pumice.so
  exec "$@"
fi
build_targets icd/libvulkan_pumice.so bench/pumice-bench
exec "$build/bench/pumice-bench" demo/island --output "$build/demo.png"
