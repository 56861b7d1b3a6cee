compiler_sources += files('builder.cpp', 'evaluate.cpp', 'reorder.cpp', 'simplify.cpp', 'values.cpp')

subdir('text')
