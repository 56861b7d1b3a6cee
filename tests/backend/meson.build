testbed_lib = static_library(
  'testbed',
  files('random_program.cpp', 'reference.cpp', 'shrink.cpp', 'testbed.cpp'),
  dependencies: [compiler_dep, dependency('fmt')],
)
testbed_dep = declare_dependency(link_with: testbed_lib, dependencies: [compiler_dep, dependency('fmt')])

backend_test = executable(
  'backend_test',
  files('backend_test.cpp', 'lowering_test.cpp', 'neon_test.cpp', 'source_map_test.cpp'),
  dependencies: [testbed_dep, test_support_dep],
  override_options: ['optimization=0'],
)
test('backend', backend_test, protocol: 'gtest', timeout: 300)

fuzz_backend = executable(
  'fuzz_backend',
  'fuzz.cpp',
  dependencies: [testbed_dep, dependency('CLI11')],
  override_options: ['optimization=0'],
)
