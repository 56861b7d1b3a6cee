test(
  'ir',
  executable(
    'ir_test',
    files('builder_test.cpp', 'passes_test.cpp', 'text_test.cpp'),
    dependencies: [test_support_dep, compiler_dep],
    override_options: ['optimization=0'],
  ),
  protocol: 'gtest',
)

test('compiler-layers', python, args: [files('check_layers.py'), meson.project_source_root() / 'src' / 'compiler'])
