#!/usr/bin/env bash
# The recipe's build. A driver is loaded into programs that bring their own C++ run time and oneTBB, older or newer, and
# a process holds only one library of each name. So everything but glibc is linked in, and icd/exports.map hides it.
set -euo pipefail

# conda's hardening and tuning flags would make this another driver than the one that is tested and timed.
unset CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
[[ -z ${CCACHE_DIR-} ]] || export CXX="ccache $CXX"
static=$PWD/static

# install_static LIBRARY [CMAKE OPTIONS]
install_static() {
  cmake -S "libraries/$1" -B "build-$1" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_PREFIX="$static" -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
  ninja -C "build-$1" -j "$CPU_COUNT" install
}

install_static asmjit -DASMJIT_STATIC=ON
install_static onetbb -DBUILD_SHARED_LIBS=OFF -DTBB_TEST=OFF -DTBB_STRICT=OFF -DTBBMALLOC_BUILD=OFF
cp -r libraries/dtl/dtl "$static/include"

# Without the last option, oneTBB's weak references would still find parts of the host's oneTBB.
linker_options=--gc-sections,-z,relro,-z,now,-z,nodynamic-undefined-weak
meson setup build --prefix / --libdir lib -Dtests=false -Dbench=false -Dstrip=true -Dheaders="$PREFIX" \
  -Dpkg_config_path="$static/lib/pkgconfig,$PREFIX/lib/pkgconfig,$PREFIX/share/pkgconfig" \
  -Dcpp_args="-isystem $static/include" \
  -Dcpp_link_args="-L$static/lib -static-libstdc++ -static-libgcc -Wl,$linker_options"
ninja -C build -j "$CPU_COUNT"
meson install -C build --destdir "$PREFIX"
# The compiler adds a search path. Even a relocated one would mix an environment's xcb libraries with the system's.
patchelf --remove-rpath "$PREFIX"/bin/pumice-* "$PREFIX/lib/libvulkan_pumice.so"

# The loader takes a relative path from the manifest's own folder, so the files can move together.
rm "$PREFIX"/share/vulkan/icd.d/pumice_icd.*.json
sed 's|"\./|"../../../lib/|' build/icd/pumice_icd.json > "$PREFIX/share/vulkan/icd.d/pumice_icd.json"

# The licences of all that is compiled in.
licences=$PREFIX/share/doc/pumice
install -D -m 644 LICENSE "$licences/copyright"
install -m 644 libraries/onetbb/LICENSE.txt "$licences/Apache-2.0"
for library in asmjit dtl onetbb; do
  install -m 644 "libraries/$library/debian/copyright" "$licences/copyright.$library"
done
for library in cli11 fmt nlohmann_json xxhash; do
  folder=$(python -c 'import json, sys; print(json.load(open(sys.argv[1]))["extracted_package_dir"])' \
    "$PREFIX/conda-meta/$library"-[0-9]*.json)
  cat "$folder"/info/licenses/* > "$licences/copyright.$library"
done
