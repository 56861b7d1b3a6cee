kit_includes = include_directories('..')
vulkan_loader = dependency('vulkan')
kit_dep = declare_dependency(
  include_directories: kit_includes,
  dependencies: vulkan_loader,
  link_with: static_library(
    'kit',
    files(
      'acceleration.cpp',
      'commands.cpp',
      'descriptor_buffers.cpp',
      'descriptors.cpp',
      'device.cpp',
      'generated_commands.cpp',
      'pipelines.cpp',
      'ray_pipelines.cpp',
      'resources.cpp',
      'shader_objects.cpp',
    ),
    include_directories: kit_includes,
    dependencies: vulkan_loader,
  ),
)

# How tests run a program on the driver that was just built.
manifest_path = meson.project_build_root() / 'icd/pumice_icd.json'
pumice_environment = {
  'PUMICE_CACHE': 'off',
  'VK_DRIVER_FILES': manifest_path,
  'VK_ICD_FILENAMES': manifest_path,
  'VK_LOADER_LAYERS_DISABLE': '~implicit~',
}
