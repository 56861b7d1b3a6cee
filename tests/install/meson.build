test(
  'install',
  python,
  args: [files('install_test.py'), meson.project_build_root(), get_option('prefix')],
  depends: [driver, cache_tool],
)
