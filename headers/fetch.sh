#!/usr/bin/env bash
# fetch.sh FOLDER: on Debian 12, unpacks Debian 13's Vulkan and SPIR-V headers into FOLDER/usr.
set -euo pipefail

scripts=$(realpath "$(dirname "$0")/../scripts")
folder=$(realpath "$1")
work=$folder/apt
trap 'rm -rf "$work"' EXIT

if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
  echo "That is only done on Debian 12." >&2
  exit 1
fi
mkdir -p "$work"
cd "$work"
"$scripts/from_debian.sh" trixie download libvulkan-dev spirv-headers
for package in ./*.deb; do
  dpkg-deb --extract "$package" unpacked
done
# The folder appears whole or not at all, so an interrupted fetch is tried again.
mv unpacked/usr "$folder"
