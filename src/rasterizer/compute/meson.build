rasterizer_sources += files('compute_kernel.cpp', 'compute_program.cpp', 'workgroup_plan.cpp')
