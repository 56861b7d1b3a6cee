# The quick clients that Debian packages. check.py knows more.
test(
  'clients',
  python,
  args: [
    files('check.py'), '--icd', meson.project_build_root() / 'icd/pumice_icd.json',
    'vulkaninfo', 'vkcube', 'vkcube-wayland', 'zink', 'glmark2', 'vkd3d',
  ],
  depends: [driver, run_tool],
  timeout: 600,
)
