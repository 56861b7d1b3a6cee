#!/usr/bin/env bash
# Runs the format check and the linters on every file, or on the files that are named.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages "${build_packages[@]}" "${lint_packages[@]}"
configure "$build"
mapfile -t files < <(git ls-files --full-name --cached --others --exclude-standard -- "${@:-$root}")
cd "$root"
status=0

# check PATTERN COMMAND...: runs the command on the files that match.
check() {
  local pattern=$1
  shift
  printf '%s\n' "${files[@]}" | { grep -E "$pattern" || true; } | xargs -r -d '\n' "$@" || status=1
}

check '\.(cpp|hpp)$' clang-format --dry-run --Werror
check '\.py$' flake8
check '\.py$' mypy --no-error-summary
check '\.sh$|^\.ci/run$' shellcheck --external-sources
# Generated headers must exist, so this follows a build.
check '\.cpp$' scripts/tidy.py "$build"
exit "$status"
