rasterizer_sources += files('descriptors.cpp', 'resource_keys.cpp', 'resources.cpp')
