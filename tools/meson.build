cpp.has_header('dtl/dtl.hpp', required: true)

# Each Debian release has another version of the fmt library, so a package that linked to it would fit only one.
fmt_headers = declare_dependency(
  compile_args: '-DFMT_HEADER_ONLY',
  dependencies: dependency('fmt').partial_dependency(compile_args: true, includes: true),
)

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
  dependencies: [rasterizer_dep, fmt_headers, dependency('CLI11'), dependency('nlohmann_json')],
  override_options: ['optimization=1'],
  install: true,
)
install_man('pumice-cache.1')

# pumice-run finds the manifest from its own place, so that the installed files can move together.
manifest_from_bindir = run_command(
  [python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))'],
  get_option('prefix') / manifest_folder / manifest_name,
  get_option('prefix') / get_option('bindir'),
  check: true,
).stdout().strip()

run_tool = executable(
  'pumice-run',
  files('run/environment.cpp', 'run/inbox.cpp', 'run/main.cpp', 'run/options.cpp', 'run/process.cpp'),
  cpp_args: [
    '-DPUMICE_VERSION="@0@"'.format(meson.project_version()),
    '-DPUMICE_INSTALLED_MANIFEST="@0@"'.format(manifest_from_bindir),
  ],
  dependencies: util_dep,
  install: true,
)
install_man('pumice-run.1')
