rasterizer_sources += files('profile_report.cpp', 'profiler.cpp', 'watchdog.cpp')
