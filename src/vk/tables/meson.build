# Every extension and feature that the driver advertises. Naming an extension there declares its commands in
# api.gen.hpp, and the driver links once they are defined. Limits and other properties are in ../properties/.
supported = []
foreach topic : ['commands', 'core', 'graphics', 'rays', 'resources', 'shaders', 'windows']
  supported += 'supported' / topic + '.txt'
endforeach
vk_tables = custom_target(
  'vk_tables',
  input: supported,
  depend_files: ['registry.py', registry_files],
  output: ['api.gen.hpp', 'capabilities.gen.hpp', 'capabilities.gen.def', 'entry_points.gen.def'],
  command: [python, '-B', files('generate.py'), vk_registry, '@INPUT@', '@OUTDIR@'],
)
# Only headers may be listed as sources. The other two files appear with them.
vk_sources += [vk_tables[0], vk_tables[1], files('capabilities.cpp', 'entry_points.cpp')]
