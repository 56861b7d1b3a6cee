subdir('kit')
subdir('shaders')

bench_program = executable(
  'pumice-bench',
  files(
    'main.cpp',
    'picture.cpp',
    'scene.cpp',
    'scenes/applied.cpp',
    'scenes/compiler.cpp',
    'scenes/demo.cpp',
    'scenes/effects.cpp',
    'scenes/filters.cpp',
    'scenes/frames.cpp',
    'scenes/integer.cpp',
    'scenes/kernel.cpp',
    'scenes/latency.cpp',
    'scenes/meshes.cpp',
    'scenes/multipass.cpp',
    'scenes/numeric.cpp',
    'scenes/screen.cpp',
    'scenes/textures.cpp',
    'scenes/transfer.cpp',
    'scenes/world.cpp',
  ),
  link_depends: bench_shaders,
  dependencies: [
    kit_dep,
    dependency('CLI11'),
    dependency('fmt'),
    dependency('glm'),
    dependency('libxxhash'),
    dependency('nlohmann_json'),
    dependency('SPIRV-Headers'),
    dependency('stb', include_type: 'system'),
  ],
)
