compiler_sources += files('parser.cpp', 'printer.cpp', 'slot_names.cpp', 'type_rules.cpp', 'validate.cpp')
