vk_registry = dependency('vulkan').get_variable('prefix') / 'share/vulkan/registry/vk.xml'
vk_tables = custom_target(
  'vk_tables',
  input: ['generate.py', vk_registry, 'supported.txt'],
  depend_files: 'registry.py',
  output: ['api.gen.hpp', 'capabilities.gen.hpp', 'capabilities.gen.def', 'entry_points.gen.def'],
  command: [python, '-B', '@INPUT@', '@OUTDIR@'],
)
# Only headers may be listed as sources. The other two files appear with them.
vk_sources += [vk_tables[0], vk_tables[1], files('capabilities.cpp', 'entry_points.cpp')]
