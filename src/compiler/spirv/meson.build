spirv_include_dir = dependency('SPIRV-Headers').get_variable(pkgconfig: 'includedir')

compiler_sources += custom_target(
  input: ['generate_grammar.py', spirv_include_dir / 'spirv/unified1/spirv.core.grammar.json'],
  output: 'grammar.cpp',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

compiler_sources += files(
  'arithmetic.cpp',
  'atomics.cpp',
  'compile.cpp',
  'composites.cpp',
  'constant_tables.cpp',
  'constants.cpp',
  'context.cpp',
  'control_flow.cpp',
  'conversions.cpp',
  'dead_variables.cpp',
  'describe.cpp',
  'glsl.cpp',
  'images.cpp',
  'integers.cpp',
  'math.cpp',
  'memory.cpp',
  'module.cpp',
  'module_index.cpp',
  'numbers.cpp',
  'pointers.cpp',
  'reachability.cpp',
  'reflection.cpp',
  'slot_assignment.cpp',
  'stage_io.cpp',
  'subgroups.cpp',
  'translate.cpp',
  'types.cpp',
  'used_functions.cpp',
  'variables.cpp',
)
