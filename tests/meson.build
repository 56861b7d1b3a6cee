gtest_dep = dependency('gtest', main: true)
rapidcheck_dep = cpp.find_library('rapidcheck')

subdir('util')
subdir('cache')
subdir('ir')
subdir('backend')
subdir('spirv')
subdir('images')
subdir('draw')
subdir('api')
subdir('checker')
subdir('differential')
subdir('fuzz')
if meson.is_cross_build() and host_machine.cpu_family() == 'aarch64'
  subdir('emulated')
endif
# Other programs cannot load a driver that needs a sanitizer's run-time library.
if get_option('b_sanitize') == 'none'
  subdir('clients')
  subdir('install')
endif
subdir('conformance')
