rasterizer_sources += files('decoded_copy.cpp', 'descriptors.cpp', 'image.cpp')
