#!/usr/bin/env bash
# Builds a Debian package, a conda package or a portable tarball in build-package/, and prints its path.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

if [[ $# != 1 || ! $1 =~ ^(deb|conda|tarball)$ ]]; then
  echo "usage: $0 deb|conda|tarball" >&2
  exit 2
fi
build=$root/build-package
stage=$build/stage
version=$(sed -n "s/^  version: '\(.*\)',$/\1/p" "$root/meson.build")
umask 022
rm -rf "$stage"

make_deb() {
  local architecture libdir depends
  install_packages "${build_packages[@]}" dpkg-dev
  architecture=$(dpkg --print-architecture)
  libdir=lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
  configure "$build" -Dtests=false -Dbench=false -Dstrip=true -Dprefix=/usr -Dlibdir="$libdir"
  meson install -C "$build" --destdir "$stage" >&2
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
Recommends: libxcb-randr0, libxcb-shm0
Suggests: libx11-xcb1, libwayland-client0
Provides: vulkan-icd
Description: Vulkan driver that runs on the CPU
 Pumice runs Vulkan programs on machines that have no GPU. The package also
 holds pumice-run, which starts a program on it, and pumice-cache, which
 inspects its shader cache.
END
  package=$build/pumice_${version}_$architecture.deb
  dpkg-deb --root-owner-group --build "$stage" "$package" >&2
}

# Puts rattler-build on the PATH.
install_rattler_build() {
  local conda
  PATH=$PATH:$build/rattler/bin
  ! command -v rattler-build > /dev/null || return 0
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "This package is built with conda-forge's compiler. Install rattler-build, micromamba, mamba or conda first." >&2
    exit 1
  fi
  "$conda" create -q -y -p "$build/rattler" --override-channels -c conda-forge rattler-build >&2
}

# Leaves Debian's sources of the libraries that the recipe links in, in build-package/libraries.
fetch_libraries() {
  local library libraries=(asmjit dtl onetbb) download=$build/download
  [[ ! -d $build/libraries ]] || return 0
  rm -rf "$download"
  mkdir -p "$download/libraries"
  (cd "$download" && "$root/scripts/from_debian.sh" bookworm source "${libraries[@]}" >&2)
  for library in "${libraries[@]}"; do
    mv "$download/$library"-* "$download/libraries/$library"
  done
  mv "$download/libraries" "$build"
  rm -r "$download"
}

make_conda() {
  install_rattler_build
  install_packages dpkg-dev xz-utils
  fetch_libraries
  # The recipe's build has a home folder of its own.
  ! command -v ccache > /dev/null || export CCACHE_DIR=${CCACHE_DIR:-$(ccache --get-config cache_dir)}
  rm -rf "$build/conda"
  PUMICE_VERSION=$version rattler-build build --recipe "$root/packaging" --channel conda-forge --no-build-id \
    --output-dir "$build/conda" >&2
  package=$(echo "$build"/conda/*/pumice-*.conda)
}

make_tarball() {
  local name
  make_conda
  rattler-build package extract "$package" --dest "$stage" >&2
  name=pumice-$version-$(uname -m)
  package=$build/$name.tar.gz # Small images have no xz.
  tar -C "$stage" --owner=0 --group=0 --sort=name --transform "s|^|$name/|" -caf "$package" bin lib share
}

"make_$1"
echo "$package"
