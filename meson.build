project(
  'pumice',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'b_ndebug=true', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
python = find_program('python3')

add_project_arguments(
  # The folder, the interpreter and the rasterizer must round exactly as generated code does.
  '-ffp-contract=off',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-fvisibility=hidden',
  '-fvisibility-inlines-hidden',
  # Vulkan structs are meant to be filled in part, and vector types never cross a library boundary.
  '-Wno-missing-field-initializers',
  '-Wno-psabi',
  # The interpreter asks for all of its loops to be vectorised, and Clang reports those that cannot be.
  cpp.get_supported_arguments('-Wno-pass-failed'),
  language: 'cpp',
)

source_root = include_directories('src')

subdir('headers')
subdir('src/util')
subdir('src/compiler')
subdir('src/rasterizer')
subdir('src/vk')
subdir('icd')
subdir('tools')
if get_option('bench')
  subdir('bench')
endif
if get_option('tests')
  subdir('tests')
endif
