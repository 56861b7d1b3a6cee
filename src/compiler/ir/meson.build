compiler_sources += files('builder.cpp', 'evaluate.cpp', 'reorder.cpp', 'simplify.cpp', 'source_map.cpp', 'values.cpp')

subdir('text')
