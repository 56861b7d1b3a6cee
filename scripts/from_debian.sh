#!/usr/bin/env bash
# from_debian.sh RELEASE download|source PACKAGES...: runs that command of apt-get in the current folder, for any release
# of Debian. apt-get takes the packages from the mirror that the system already uses, and checks them against Debian's
# keyring. It gets a source list and a state folder of its own, so it needs no privileges and changes nothing on the system.
set -euo pipefail

release=$1
shift
[[ $1 == source ]] && kind=deb-src || kind=deb
own_release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# shellcheck disable=SC2016
list_mirrors() {
  # Once apt-get has been updated, it knows which sources are Debian's own. Until then, only their names tell.
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $own_release" | grep . ||
    apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $own_release" 'Component: main'
}

mkdir -p "$work/lists/partial" "$work/empty"
chmod 755 "$work" # Under root, apt-get downloads as another user.
cat > "$work/apt.conf" << END
Dir::Etc::SourceList "$work/sources.list";
Dir::Etc::SourceParts "$work/empty";
Dir::Etc::Preferences "-";
Dir::Etc::PreferencesParts "$work/empty";
Dir::State::Lists "$work/lists";
Dir::State::Status "/dev/null";
Dir::Cache "$work";
Acquire::Languages "none";
APT::Default-Release "";
#clear APT::Update;
END

mapfile -t mirrors < <(list_mirrors | awk '!seen[$0]++')
for mirror in "${mirrors[@]}"; do
  echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" > "$work/sources.list"
  apt-get -c "$work/apt.conf" -qq --error-on=any update && apt-get -c "$work/apt.conf" -qq "$@" && exit 0
done
echo "No Debian mirror in apt's sources gave these packages of $release: ${*:2}" >&2
exit 1
