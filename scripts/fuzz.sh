#!/usr/bin/env bash
# Fuzzes one of the parsers under the sanitizers, in build-fuzz/. Further arguments go to libFuzzer.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

declare -A suffixes=([spirv]=spv [entry]=entry [ir]=ir)
if [[ ! -v suffixes[${1-none}] ]]; then
  echo "usage: $0 spirv|entry|ir [LIBFUZZER OPTIONS]" >&2
  exit 2
fi
target=$1
shift
install_packages "${build_packages[@]}" "${sanitizer_packages[@]}"
build=$root/build-fuzz
configure_sanitized -fsanitize=fuzzer-no-link
ninja -C "$build" "tests/fuzz/fuzz_$target" tests/fuzz/make_seeds >&2

cd "$build"
mkdir -p seeds "corpus/$target"
for seed in "$root"/tests/fuzz/seeds/*; do
  translate=(glslangValidator --quiet)
  [[ $seed != *.spvasm ]] || translate=(spirv-as)
  "${translate[@]}" --target-env vulkan1.3 "$seed" -o "seeds/${seed##*/}.spv"
done
tests/fuzz/make_seeds seeds/*.spv
cp seeds/*."${suffixes[$target]}" "corpus/$target"
exec "tests/fuzz/fuzz_$target" "corpus/$target" -max_total_time=1200 -timeout=30 -artifact_prefix="$build/$target-" "$@"
