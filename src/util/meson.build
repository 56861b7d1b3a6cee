util_deps = [dependency('libxxhash').partial_dependency(compile_args: true, includes: true), dependency('threads')]
util_lib = static_library(
  'util',
  files(
    'activity.cpp',
    'aligned_memory.cpp',
    'arena.cpp',
    'deep_stack.cpp',
    'first_use.cpp',
    'hash.cpp',
    'log.cpp',
    'machine.cpp',
    'settings.cpp',
    'text.cpp',
    'thread.cpp',
    'trace.cpp',
  ),
  include_directories: source_root,
  dependencies: util_deps,
)
util_dep = declare_dependency(link_with: util_lib, include_directories: source_root, dependencies: util_deps)
