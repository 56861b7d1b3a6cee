driver = shared_library(
  'vulkan_pumice',
  ['icd.cpp', 'standard_error.cpp'],
  dependencies: vk_dep,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    # Threads of a device that was never destroyed may still be running when the loader unloads the driver.
    '-Wl,-z,nodelete',
    '-Wl,--wrap=stderr',
    # Every driver exports the same names, and the addresses that this one gives out must be its own.
    '-Wl,-Bsymbolic-functions',
  ],
  link_depends: 'exports.map',
  install: true,
)

api_version = '1.4.' + cpp.get_define(
  'VK_HEADER_VERSION',
  prefix: '#include <vulkan/vulkan_core.h>',
  args: header_args,
)

# The loader takes a relative path from the manifest's own folder, so this one works wherever the build folder is.
driver_manifest = configure_file(
  input: 'manifest.json.in',
  output: 'pumice_icd.json',
  configuration: {'library_path': './libvulkan_pumice.so', 'api_version': api_version},
)

manifest_folder = get_option('datadir') / 'vulkan/icd.d'
manifest_name = 'pumice_icd.@0@.json'.format(host_machine.cpu_family())
configure_file(
  input: 'manifest.json.in',
  output: manifest_name,
  configuration: {
    'library_path': get_option('prefix') / get_option('libdir') / 'libvulkan_pumice.so',
    'api_version': api_version,
  },
  install_dir: manifest_folder,
)
