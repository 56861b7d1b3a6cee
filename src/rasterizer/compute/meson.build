rasterizer_sources += files('access_cost.cpp', 'compute_kernel.cpp', 'compute_program.cpp', 'workgroup_plan.cpp')
