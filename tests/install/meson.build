test(
  'install',
  python,
  args: [files('install_test.py'), meson.project_build_root(), get_option('prefix')],
  depends: [driver, cache_tool, run_tool],
)
test('upgrade', python, args: [files('upgrade_test.py'), run_tool, cache_tool, bench_program], depends: driver)
test('run', python, args: [files('pumice_run_test.py'), run_tool, bench_program], depends: driver, timeout: 300)
