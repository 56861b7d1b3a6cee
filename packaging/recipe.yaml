# The conda package, whose files also make the tarball. `scripts/package.sh conda` builds it: that gives it the version,
# and the sources of the libraries that conda-forge lacks or has only as shared ones.
package:
  name: pumice
  version: ${{ env.get("PUMICE_VERSION") }}

source:
  - path: ..
  - path: ../build-package/libraries
    target_directory: libraries
    use_gitignore: false

build:
  script:
    file: build.sh
    env:
      CCACHE_DIR: ${{ env.get("CCACHE_DIR", default="") }}
  dynamic_linking:
    binary_relocation: false # build.sh says why.

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake <4 # oneTBB 2021 is too old for 4.
    - meson
    - ninja
    - patchelf
    - pkg-config
    - python
  host: # Only their headers are used.
    - cli11
    - fmt
    - libvulkan-headers 1.4.341.*
    - libxcb
    - nlohmann_json
    - spirv-headers 1.4.341.*
    - wayland
    - xorg-libx11
    - xorg-xorgproto
    - xxhash
  run:
    - libvulkan-loader
  ignore_run_exports:
    by_name: [fmt, libgcc, libstdcxx, libxcb, wayland, xorg-libx11, xxhash]

tests:
  - script:
      - pumice-cache --version
      - pumice-run vulkaninfo --summary | grep "deviceName *= Pumice"
    requirements:
      run:
        - vulkan-tools

about:
  summary: Vulkan driver that runs on the CPU
  license: MIT AND Apache-2.0 AND BSD-2-Clause AND BSD-3-Clause AND Zlib
  license_file: LICENSE
