if not get_option('bench')
  message('The differential tester is left out, as it needs bench/kit')
  subdir_done()
endif

# What knows nothing of Vulkan, and has tests of its own.
differential_core = declare_dependency(
  link_with: static_library(
    'differential_core',
    files('dice.cpp', 'results.cpp', 'sandbox.cpp', 'shrink.cpp'),
    dependencies: dependency('fmt'),
    override_options: ['optimization=1'],
  ),
  dependencies: dependency('fmt'),
)

differential = executable(
  'differential',
  files(
    '../api/glsl.cpp',
    'compute/accesses.cpp',
    'compute/compute_case.cpp',
    'compute/expression.cpp',
    'compute/faults.cpp',
    'compute/program.cpp',
    'compute/regions.cpp',
    'compute/statements.cpp',
    'compute/subgroups.cpp',
    'compute/values.cpp',
    'devices.cpp',
    'graphics/graphics_case.cpp',
    'graphics/meshes.cpp',
    'graphics/passes.cpp',
    'graphics/plain_form.cpp',
    'graphics/portability.cpp',
    'graphics/programs.cpp',
    'graphics/resources.cpp',
    'graphics/scene.cpp',
    'graphics/scene_text.cpp',
    'graphics/state.cpp',
    'main.cpp',
    'shaders.cpp',
    'trial.cpp',
  ),
  dependencies: [
    differential_core,
    kit_dep,
    util_dep,
    dependency('CLI11'),
    dependency('spirv'),
    dependency('SPIRV-Tools'),
    cpp.find_library('glslang-default-resource-limits'),
  ],
  override_options: ['optimization=1'],
)

foreach family, cases : {'compute': '600', 'graphics': '300'}
  test(
    'differential-' + family,
    differential,
    args: [family, '--cases', cases, '--validate', '--require-reach'],
    env: pumice_environment,
    depends: driver,
    timeout: 900,
  )
endforeach

# The shader checker must find nothing in correct programs, and each fault that is planted in one.
foreach family, cases : {'compute': '100', 'graphics': '40', 'faulty': '100'}
  test(
    'differential-check-' + family,
    differential,
    args: [family, '--cases', cases, '--check'],
    env: pumice_environment,
    depends: driver,
    timeout: 900,
  )
endforeach

test(
  'differential-core',
  executable(
    'differential_core_test',
    'core_test.cpp',
    dependencies: [differential_core, gtest_dep, dependency('gmock')],
    override_options: ['optimization=0'],
  ),
  protocol: 'gtest',
)
