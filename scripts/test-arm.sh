#!/usr/bin/env bash
# Builds Pumice for AArch64 in build-arm/ and runs its tests on the NEON back end, under qemu.
#
#   test-arm.sh           the back end's tests, 20,000 random programs, the API tests and 3,000 differential cases
#   test-arm.sh --short   the back end's tests and 1,000 random programs, which need little to be built
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build=$root/build-arm
sysroot=$build/sysroot

# Unpacks Debian's arm64 libraries into $sysroot. Installing them would replace some of this machine's own, so apt-get
# gets a state folder of its own, in which nothing is installed.
fetch_sysroot() {
  local work=$build/apt package libraries=(libstdc++6 vulkan-validationlayers)
  for package in "${build_packages[@]}"; do
    [[ $package != *-dev && $package != spirv-* ]] || libraries+=("$package")
  done
  rm -rf "$work"
  mkdir -p "$work/lists/partial" "$work/archives/partial"
  cat > "$work/apt.conf" << END
APT::Architecture "arm64";
#clear APT::Architectures;
#clear APT::Update;
Dir::State::Lists "$work/lists";
Dir::State::Status "/dev/null";
Dir::Cache "$work";
Acquire::Languages "none";
Debug::NoLocking "true";
END
  echo "Fetching arm64 libraries into $sysroot" >&2
  apt-get -c "$work/apt.conf" -qq update >&2
  apt-get -c "$work/apt.conf" -qq install --download-only --no-install-recommends "${libraries[@]}" >&2
  for package in "$work"/archives/*.deb; do
    dpkg-deb --extract "$package" "$work/unpacked"
  done
  # The folder appears whole or not at all, so an interrupted fetch is tried again.
  mv "$work/unpacked" "$sysroot"
  rm -rf "$work"
}

write_cross_file() {
  local cache=""
  ! command -v ccache > /dev/null || cache="'ccache', "
  cat > "$build/cross.ini" << END
[binaries]
cpp = [$cache'aarch64-linux-gnu-g++', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '$sysroot']

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
}

case "$*" in
  "") suite=arm ;;
  --short) suite=arm-short ;;
  *)
    echo "Usage: $0 [--short]" >&2
    exit 2
    ;;
esac
if [[ $(uname -m) == aarch64 ]]; then
  exec "$root/scripts/test.sh" ${1:+backend}
fi

install_packages "${build_packages[@]}" g++-aarch64-linux-gnu qemu-user
[[ -d $sysroot ]] || fetch_sysroot
if [[ ! -f $build/build.ninja ]]; then
  write_cross_file
  configure "$build" --cross-file "$build/cross.ini" -Dwerror=true
fi

log=$build/meson-logs/testlog.json
rm -f "$log"
status=0
meson test -C "$build" --print-errorlogs --suite "$suite" || status=$?
if [[ -f $log ]]; then
  grep -o -m 1 'Back end: [A-Za-z0-9-]*' "$log" || status=1
  python3 "$root/scripts/count_tests.py" "$log"
fi
exit "$status"
