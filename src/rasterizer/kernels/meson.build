rasterizer_sources += files(
  'address_map.cpp',
  'check_calls.cpp',
  'descriptors.cpp',
  'lent_buffers.cpp',
  'resource_keys.cpp',
  'resources.cpp',
  'workgroup.cpp',
)
