if not get_option('bench')
  message('The API tests are left out, as they need bench/kit')
  subdir_done()
endif

# Every *_test.cpp here is built. After adding one, touch this file.
api_tests = run_command(python, '-c', 'import glob, sys; print(*sorted(glob.glob("*_test.cpp", root_dir=sys.argv[1])))',
                        meson.current_source_dir(), check: true).stdout().split()

api_test = executable(
  'api_test',
  ['glsl.cpp', 'harness.cpp', 'main.cpp', api_tests],
  dependencies: [
    kit_dep,
    util_dep,
    dependency('gtest'),
    dependency('spirv'),
    dependency('xcb'),
    cpp.find_library('glslang-default-resource-limits'),
  ],
  override_options: ['optimization=0'],
)

foreach backend : ['avx512', 'avx2', 'interpreter']
  test(
    'api-' + backend,
    api_test,
    protocol: 'gtest',
    depends: driver,
    timeout: 600,
    env: pumice_environment + {'PUMICE_BACKEND': backend},
  )
endforeach
