# Shared by the scripts: the Debian packages that they need, and the build. All of it prints to standard error, so that
# standard output belongs to the program that a script runs.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# What `meson setup` looks for: first for the driver and its tool, then for the benchmark and the tests.
build_packages=(
  g++ meson ninja-build pkg-config python3
  libvulkan-dev spirv-headers libtbb-dev libxxhash-dev libasmjit-dev
  libxcb1-dev libxcb-randr0-dev libxcb-shm0-dev libx11-xcb-dev libwayland-dev wayland-protocols
  libcli11-dev nlohmann-json3-dev libfmt-dev libdtl-dev
  glslang-tools glslang-dev spirv-tools libglm-dev libstb-dev libgtest-dev libgmock-dev librapidcheck-dev
)
# chromium-common is here for its Vulkan loader, which is years newer than libvulkan1.
test_packages=(
  vulkan-validationlayers vulkan-tools xvfb xauth mesa-utils libgl1-mesa-dri glmark2-x11 vkd3d-demos weston
  chromium-common
)
sanitizer_packages=(clang libclang-rt-dev llvm)
lint_packages=(clang-format clang-tidy flake8 mypy shellcheck git)

install_packages() {
  if ! command -v dpkg-query > /dev/null; then
    echo "This is not Debian, so install the equivalents of these yourself: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -q >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [MESON OPTIONS]
configure() {
  local folder=$1
  shift
  if [[ ! -f $folder/build.ninja ]]; then
    meson setup "$@" "$folder" "$root" >&2
  elif (($#)); then
    meson configure "$@" "$folder" >&2
  fi
}

# configure_sanitized [COMPILER OPTIONS]: sets $build up for Clang, with assertions, AddressSanitizer and
# UndefinedBehaviorSanitizer.
configure_sanitized() {
  local compiler=clang++
  ! command -v ccache > /dev/null || compiler="ccache $compiler"
  CXX=$compiler configure "$build" -Db_sanitize=address,undefined -Db_lundef=false -Db_ndebug=false -Doptimization=1 \
    -Dwerror=true -Dcpp_args="-gline-tables-only -fno-sanitize-recover=all -fno-sanitize=vptr,function${*:+ $*}"
}

# build_targets [NINJA TARGETS]
build_targets() {
  install_packages "${build_packages[@]}"
  configure "$build"
  ninja -C "$build" "$@" >&2
}
