rasterizer_sources += files('address_map.cpp', 'descriptors.cpp', 'resource_keys.cpp', 'resources.cpp')
