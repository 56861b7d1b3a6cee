test_support_dep = declare_dependency(include_directories: '.', dependencies: [gtest_dep, util_dep])

test(
  'util',
  executable(
    'util_test',
    files('device_test.cpp', 'util_test.cpp'),
    dependencies: [test_support_dep, rasterizer_dep, dependency('nlohmann_json')],
    override_options: ['optimization=0'],
  ),
  protocol: 'gtest',
)
