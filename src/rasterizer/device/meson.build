rasterizer_sources += files('core_sharing.cpp', 'device.cpp', 'workers.cpp')
