test(
  'spirv',
  executable(
    'spirv_test',
    files(
      '../api/glsl.cpp',
      'math_test.cpp',
      'module_test.cpp',
      'optimisations_test.cpp',
      'reflection_test.cpp',
      'support.cpp',
      'translation_test.cpp',
    ),
    include_directories: '../../bench',
    dependencies: [gtest_dep, compiler_dep, dependency('spirv'), cpp.find_library('glslang-default-resource-limits')],
    override_options: ['optimization=0'],
  ),
  protocol: 'gtest',
  timeout: 120,
)

# Needs Clang. docs/compiler.md has the commands.
executable(
  'fuzz_spirv',
  'fuzz_spirv.cpp',
  dependencies: compiler_dep,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)
