rasterizer_sources += files('address_map.cpp', 'descriptors.cpp', 'lent_buffers.cpp', 'resource_keys.cpp', 'resources.cpp', 'workgroup.cpp')
