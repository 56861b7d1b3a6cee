rasterizer_sources += files('device.cpp')
