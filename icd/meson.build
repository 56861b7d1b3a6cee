driver = shared_library(
  'vulkan_pumice',
  ['icd.cpp', 'standard_error.cpp'],
  dependencies: vk_dep,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    # TBB's workers may still be running the driver's code when the loader unloads it.
    '-Wl,-z,nodelete',
    '-Wl,--wrap=stderr',
  ],
  link_depends: 'exports.map',
  install: true,
)

# The loader takes a relative path from the manifest's own folder, so this one works wherever the build folder is.
driver_manifest = configure_file(
  input: 'manifest.json.in',
  output: 'pumice_icd.json',
  configuration: {'library_path': './libvulkan_pumice.so'},
)

configure_file(
  input: 'manifest.json.in',
  output: 'pumice_icd.@0@.json'.format(host_machine.cpu_family()),
  configuration: {'library_path': get_option('prefix') / get_option('libdir') / 'libvulkan_pumice.so'},
  install_dir: get_option('datadir') / 'vulkan/icd.d',
)
