testbed_lib = static_library(
  'testbed',
  files('random_program.cpp', 'reference.cpp', 'shrink.cpp', 'testbed.cpp'),
  dependencies: [compiler_dep, dependency('fmt')],
)
testbed_dep = declare_dependency(link_with: testbed_lib, dependencies: [compiler_dep, dependency('fmt')])

test(
  'backend',
  executable(
    'backend_test',
    files('backend_test.cpp', 'lowering_test.cpp', 'source_map_test.cpp'),
    dependencies: [testbed_dep, test_support_dep],
    override_options: ['optimization=0'],
  ),
  protocol: 'gtest',
  timeout: 300,
)

executable(
  'fuzz_backend',
  'fuzz.cpp',
  dependencies: [testbed_dep, dependency('CLI11')],
  override_options: ['optimization=0'],
)
