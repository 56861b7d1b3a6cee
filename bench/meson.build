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
    'scenes/holdout/flat.cpp',
    'scenes/holdout/floats.cpp',
    'scenes/holdout/integers.cpp',
    'scenes/holdout/worlds.cpp',
    'scenes/integer.cpp',
    'scenes/kernel.cpp',
    'scenes/latency.cpp',
    'scenes/meshes.cpp',
    'scenes/multipass.cpp',
    'scenes/numeric.cpp',
    'scenes/overhead.cpp',
    'scenes/rays/forest.cpp',
    'scenes/rays/pipelines.cpp',
    'scenes/rays/queries.cpp',
    'scenes/screen.cpp',
    'scenes/textures.cpp',
    'scenes/transfer.cpp',
    'scenes/wide/arithmetic.cpp',
    'scenes/wide/binding.cpp',
    'scenes/wide/buffers.cpp',
    'scenes/wide/canvas.cpp',
    'scenes/wide/fragments.cpp',
    'scenes/wide/images.cpp',
    'scenes/wide/meshlets.cpp',
    'scenes/wide/objects.cpp',
    'scenes/wide/passes.cpp',
    'scenes/wide/stages.cpp',
    'scenes/wide/state.cpp',
    'scenes/wide/texels.cpp',
    'scenes/wide/transfers.cpp',
    'scenes/wide/wide.cpp',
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
    dependency('stb', include_type: 'system'),
  ],
)

if get_option('tests')
  bench_options = ['--icd', manifest_path, '--program', bench_program]
  test(
    'same-bytes',
    python,
    args: [files('same_bytes.py'), '--quick', bench_options],
    depends: driver,
    timeout: 900,
  )
  test(
    'compare',
    python,
    args: [
      files('compare.py'), 'lit', 'matmul', '--sizes=64x64', '--rounds=1', '--seconds=0.01', bench_options,
      '--peer=interpreter=@0@,PUMICE_BACKEND=interpreter'.format(manifest_path),
    ],
    depends: driver,
    timeout: 300,
  )
  test('replay', python, args: files('replay_test.py'))
  test(
    'demo',
    bench_program,
    args: ['demo/island', '--seconds=0', '--validate', '--expect', files('../docs/demo.jpg')],
    env: pumice_environment,
    depends: driver,
    timeout: 300,
  )
endif
