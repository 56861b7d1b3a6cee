#!/usr/bin/env bash
# fetch.sh FOLDER: on Debian 12, unpacks Debian 13's Vulkan and SPIR-V headers into FOLDER/usr. apt-get takes them from
# the mirror that the system already uses, and checks them against Debian's keyring. It gets a source list and a state
# folder of its own, so it needs no privileges and changes nothing on the system.
set -euo pipefail

folder=$(realpath "$1")
work=$folder/apt
trap 'rm -rf "$work"' EXIT

# shellcheck disable=SC2016
list_mirrors() {
  # Once apt-get has been updated, it knows which sources are Debian's own. Until then, only their names tell.
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' | grep . ||
    apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' 'Component: main'
}

fetch_from() {
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $1 trixie main" > sources.list
  apt-get -c apt.conf -qq --error-on=any update && apt-get -c apt.conf -qq download libvulkan-dev spirv-headers
}

if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
  echo "That is only done on Debian 12." >&2
  exit 1
fi
mapfile -t mirrors < <(list_mirrors | awk '!seen[$0]++')

mkdir -p "$work/lists/partial"
cd "$work"
cat > apt.conf << END
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "-";
Dir::Etc::Preferences "-";
Dir::Etc::PreferencesParts "-";
Dir::State::Lists "$work/lists";
Dir::State::Status "/dev/null";
Dir::Cache "$work";
Acquire::Languages "none";
APT::Default-Release "";
#clear APT::Update;
END

for mirror in "${mirrors[@]}"; do
  if fetch_from "$mirror"; then
    for package in ./*.deb; do
      dpkg-deb --extract "$package" unpacked
    done
    # The folder appears whole or not at all, so an interrupted fetch is tried again.
    mv unpacked/usr "$folder"
    exit 0
  fi
done
echo "No Debian mirror in apt's sources gave Debian 13's packages." >&2
exit 1
