rasterizer_sources += files('descriptors.cpp', 'image.cpp')
