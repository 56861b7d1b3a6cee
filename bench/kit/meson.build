kit_includes = include_directories('..')
vulkan_loader = dependency('vulkan')
kit_dep = declare_dependency(
  include_directories: kit_includes,
  dependencies: vulkan_loader,
  link_with: static_library(
    'kit',
    files('commands.cpp', 'descriptors.cpp', 'device.cpp', 'pipelines.cpp', 'resources.cpp'),
    include_directories: kit_includes,
    dependencies: vulkan_loader,
  ),
)
