rasterizer_sources += files('launch.cpp', 'ray_program.cpp', 'shader_kernel.cpp', 'traversal_kernels.cpp')
