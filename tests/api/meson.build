if not get_option('bench')
  message('The API tests are left out, as they need bench/kit')
  subdir_done()
endif

api_test = executable(
  'api_test',
  files(
    'compute_test.cpp',
    'coverage_test.cpp',
    'draw_test.cpp',
    'fragment_test.cpp',
    'glsl.cpp',
    'guest_test.cpp',
    'hard_input_test.cpp',
    'harness.cpp',
    'huge_buffer_test.cpp',
    'main.cpp',
    'object_test.cpp',
    'primitive_stage_test.cpp',
    'queue_test.cpp',
    'shader_language_test.cpp',
    'workgroup_test.cpp',
    'x11_test.cpp',
  ),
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
