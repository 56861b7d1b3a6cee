if not get_option('bench')
  subdir_done()
endif

checker_test = executable(
  'checker_test',
  files(
    'bounds_test.cpp',
    'checked.cpp',
    'race_test.cpp',
    'report_test.cpp',
    'stages_test.cpp',
    'tint_test.cpp',
    'unwritten_test.cpp',
  ),
  cpp_args: '-DTINT_FOLDER="@0@"'.format(meson.current_source_dir() / 'tint'),
  dependencies: [harness_dep, dependency('nlohmann_json')],
  override_options: ['optimization=0'],
)

foreach backend : ['avx512', 'avx2', 'neon', 'interpreter']
  test(
    'checker-' + backend,
    checker_test,
    protocol: 'gtest',
    depends: driver,
    timeout: 300,
    env: pumice_environment + {'PUMICE_BACKEND': backend},
  )
endforeach
