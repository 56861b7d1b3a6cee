if not get_option('bench')
  message('The API tests are left out, as they need bench/kit')
  subdir_done()
endif

mock_gpu = shared_module('mock_gpu', 'mock_gpu.cpp')
configure_file(
  input: '../../icd/manifest.json.in',
  output: 'mock_gpu.json',
  configuration: {'library_path': './libmock_gpu.so', 'api_version': '1.0.0'},
)

harness_deps = [
  kit_dep,
  util_dep,
  dependency('gtest'),
  dependency('spirv'),
  cpp.find_library('glslang-default-resource-limits'),
]
harness_lib = static_library(
  'harness',
  files('glsl.cpp', 'harness.cpp', 'main.cpp'),
  dependencies: harness_deps,
  override_options: ['optimization=0'],
)
harness_dep = declare_dependency(link_whole: harness_lib, dependencies: harness_deps)

window_deps = []
foreach name : ['wayland-client', 'x11-xcb', 'xcb', 'xcb-randr']
  window_deps += dependency(name)
endforeach

api_test = executable(
  'api_test',
  files(
    'address_space_test.cpp',
    'aliasing_test.cpp',
    'commands_test.cpp',
    'compute_test.cpp',
    'cooperative_matrix_test.cpp',
    'coverage_test.cpp',
    'descriptor_buffer_test.cpp',
    'draw_test.cpp',
    'external_test.cpp',
    'fragment_order_test.cpp',
    'fragment_test.cpp',
    'generated_commands_test.cpp',
    'guest_test.cpp',
    'hard_input_test.cpp',
    'huge_buffer_test.cpp',
    'image_view_test.cpp',
    'kernel_test.cpp',
    'limits_test.cpp',
    'loader_test.cpp',
    'mesh_test.cpp',
    'neighbours_test.cpp',
    'object_test.cpp',
    'primitive_stage_test.cpp',
    'queue_test.cpp',
    'rasterization_test.cpp',
    'ray_pipeline_test.cpp',
    'ray_pooling_test.cpp',
    'ray_query_test.cpp',
    'sampling_test.cpp',
    'shader_extension_test.cpp',
    'shader_language_test.cpp',
    'shader_object_test.cpp',
    'sparse_test.cpp',
    'shading_rate_test.cpp',
    'state_test.cpp',
    'swapchain_test.cpp',
    'windows.cpp',
    'workgroup_test.cpp',
    'x11_test.cpp',
  ),
  cpp_args: '-DMOCK_GPU="@0@"'.format(meson.current_build_dir() / 'mock_gpu.json'),
  dependencies: [harness_dep, window_deps, rapidcheck_dep],
  override_options: ['optimization=0'],
)

foreach backend : ['avx512', 'avx2', 'neon', 'interpreter']
  test(
    'api-' + backend,
    api_test,
    protocol: 'gtest',
    depends: [driver, mock_gpu],
    timeout: 600,
    env: pumice_environment + {'PUMICE_BACKEND': backend, 'RC_PARAMS': 'seed=1'},
  )
endforeach

# A program of their own, since a process that has had one of these tools on never takes the plain paths again.
profiler_test = executable(
  'profiler_test',
  files('profiler_test.cpp', 'timeout_test.cpp'),
  dependencies: [harness_dep, dependency('nlohmann_json')],
  override_options: ['optimization=0'],
)
foreach backend : ['avx512', 'avx2', 'neon', 'interpreter']
  test(
    'profiler-' + backend,
    profiler_test,
    protocol: 'gtest',
    depends: driver,
    timeout: 600,
    env: pumice_environment + {'PUMICE_BACKEND': backend},
  )
endforeach

# Loaders have changed how they hand surfaces to a driver, so the window tests run under a second one.
test(
  'current-loader',
  api_test,
  args: '--gtest_filter=CurrentLoader.*:Window/*:X11*',
  protocol: 'gtest',
  depends: driver,
  timeout: 300,
  env: pumice_environment + {'LD_PRELOAD': get_option('current_loader'), 'EXPECT_CURRENT_LOADER': '1'},
)

test(
  'allocation',
  executable('allocation_test', 'allocation_test.cpp', dependencies: harness_dep, override_options: ['optimization=0']),
  protocol: 'gtest',
  depends: driver,
  timeout: 300,
  env: pumice_environment,
)
