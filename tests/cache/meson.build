cache_shaders = []
foreach name : ['blur.comp', 'textured.frag', 'unused_clock.frag']
  cache_shaders += custom_target(
    input: name,
    output: name + '.spv',
    command: [find_program('glslangValidator'), '--quiet', '--target-env', 'vulkan1.1', '-g', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach
cache_shaders += custom_target(
  input: 'blur.comp',
  output: 'blur-debug-info.comp.spv',
  command: [find_program('glslangValidator'), '--quiet', '--target-env', 'vulkan1.1', '-gV', '@INPUT@', '-o', '@OUTPUT@'],
)
configure_file(input: 'release-0.1.0.pumice', output: '@PLAINNAME@', copy: true)

test(
  'cache',
  executable(
    'cache_test',
    files('cache_test.cpp', 'tool_test.cpp'),
    cpp_args: ['-DSHADER_FOLDER="@0@"'.format(meson.current_build_dir()), '-DCACHE_TOOL="@0@"'.format(cache_tool.full_path())],
    link_depends: cache_shaders,
    dependencies: [test_support_dep, compiler_dep, dependency('nlohmann_json')],
    override_options: ['optimization=0'],
  ),
  depends: cache_tool,
  protocol: 'gtest',
  timeout: 120,
)
