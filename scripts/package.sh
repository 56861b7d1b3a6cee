#!/usr/bin/env bash
# Builds a Debian package or a relocatable tarball in build-package/, and prints its path.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ $# != 1 || ($1 != deb && $1 != tarball) ]]; then
  echo "usage: $0 deb|tarball" >&2
  exit 2
fi
install_packages "${build_packages[@]}" dpkg-dev xz-utils
build=$root/build-package
stage=$build/stage
umask 022

# stage_install [MESON OPTIONS]: leaves the stripped files in $stage, and sets $version.
stage_install() {
  configure "$build" -Dtests=false -Dbench=false -Dstrip=true "$@"
  rm -rf "$stage"
  meson install -C "$build" --destdir "$stage" >&2
  version=$(meson introspect --projectinfo "$build" | python3 -c 'import json; print(json.loads(input())["version"])')
}

make_deb() {
  local architecture libdir depends
  architecture=$(dpkg --print-architecture)
  libdir=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
  stage_install -Dprefix=/usr -Dlibdir="$libdir" -Dcpp_link_args=
  install -D -m 644 "$root/LICENSE" "$stage/usr/share/doc/pumice/copyright"
  gzip -9n "$stage"/usr/share/man/man1/*
  # dpkg-shlibdeps wants to be in a source package.
  install -D -m 644 /dev/null "$build/debian/control"
  depends=$(cd "$build" && dpkg-shlibdeps -O "$stage"/usr/bin/* "$stage/usr/$libdir"/*.so)
  install -D -m 644 /dev/stdin "$stage/DEBIAN/control" << END
Package: pumice
Version: $version
Architecture: $architecture
Maintainer: The Pumice project
Section: libs
Priority: optional
Installed-Size: $(du -sk "$stage" | cut -f 1)
Depends: ${depends#shlibs:Depends=}, libvulkan1
Suggests: libxcb-randr0, libxcb-shm0, libx11-xcb1, libwayland-client0
Provides: vulkan-icd
Description: Vulkan driver that runs on the CPU
 Pumice runs Vulkan programs on machines that have no GPU. The package also
 holds pumice-cache, which inspects the driver's shader cache.
END
  package=$build/pumice_${version}_$architecture.deb
  dpkg-deb --root-owner-group --build "$stage" "$package" >&2
}

# The libraries that a bare system lacks come along, each with its licence.
bundle_libraries() {
  local library owner
  ldd "$stage"/bin/* "$stage"/lib/*.so | awk '$2 == "=>" && $1 !~ /^lib(c|m|gcc_s|stdc\+\+)\.so/ { print $3 }' | sort -u |
    while read -r library; do
      owner=$(dpkg-query -S "*/$(basename "$library")" | head -n 1 | cut -d : -f 1)
      install -D -m 644 "/usr/share/doc/$owner/copyright" "$stage/share/doc/$owner/copyright"
      install -m 644 "$library" "$stage/lib"
    done
}

make_tarball() {
  # shellcheck disable=SC2016
  stage_install -Dprefix=/ -Dlibdir=lib -Dcpp_link_args='-Wl,-rpath,$ORIGIN/../lib'
  install -D -m 644 "$root/LICENSE" "$stage/share/doc/pumice/copyright"
  bundle_libraries
  # The loader takes a relative path from the manifest's own folder.
  rm "$stage"/share/vulkan/icd.d/*
  sed 's|"\./|"../../../lib/|' "$build/icd/pumice_icd.json" > "$stage/share/vulkan/icd.d/pumice_icd.json"
  local name
  name=pumice-$version-$(uname -m)
  package=$build/$name.tar.xz
  tar -C "$build" --owner=0 --group=0 --sort=name --transform "s|^stage|$name|" -caf "$package" stage
}

"make_$1"
echo "$package"
