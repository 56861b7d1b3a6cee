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
      'side_information_test.cpp',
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
