compiler_sources += files('parser.cpp', 'printer.cpp', 'type_rules.cpp', 'validate.cpp')
