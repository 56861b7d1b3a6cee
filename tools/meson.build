cpp.has_header('dtl/dtl.hpp', required: true)

cache_tool = executable(
  'pumice-cache',
  files(
    'compile_command.cpp',
    'diff_command.cpp',
    'graph.cpp',
    'main.cpp',
    'output.cpp',
    'report.cpp',
    'store.cpp',
    'store_commands.cpp',
  ),
  cpp_args: '-DPUMICE_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [rasterizer_dep, dependency('CLI11'), dependency('fmt'), dependency('nlohmann_json')],
  override_options: ['optimization=1'],
  install: true,
)
install_man('pumice-cache.1')
