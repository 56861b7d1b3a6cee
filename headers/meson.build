# Chooses the Vulkan and SPIR-V headers: those that -Dheaders names, or else the system's, or else, on Debian 12, whose
# own are too old, a copy of Debian 13's in the build folder. A prefix holds include/ and share/vulkan/registry/.
fs = import('fs')

# The SPIR-V headers have no version number, so this names one of the last additions to that release.
version_test = '''
  #include <spirv/unified1/spirv.hpp>
  #include <vulkan/vulkan_core.h>
  static_assert(VK_HEADER_VERSION_COMPLETE >= VK_MAKE_API_VERSION(0, 1, 4, 309), "");
  auto addition = spv::CapabilityCooperativeVectorNV;
'''
advice = 'Pumice needs Vulkan and SPIR-V headers of version 1.4.309 or newer. Name their prefix with -Dheaders=PREFIX.'

headers_found = false
foreach source : get_option('headers') != '' ? ['named'] : ['system', 'fetched']
  if source == 'named'
    if not fs.is_absolute(get_option('headers'))
      error('-Dheaders needs an absolute path, not ' + get_option('headers'))
    endif
    vulkan_prefix = get_option('headers')
    spirv_prefix = vulkan_prefix
  elif source == 'system'
    vulkan = dependency('vulkan', method: 'pkg-config', required: false)
    spirv = dependency('SPIRV-Headers', method: 'pkg-config', required: false)
    vulkan_prefix = vulkan.found() ? vulkan.get_variable('prefix') : '/usr'
    spirv_prefix = spirv.found() ? fs.parent(spirv.get_variable('includedir')) : vulkan_prefix
  else
    vulkan_prefix = meson.current_build_dir() / 'usr'
    spirv_prefix = vulkan_prefix
    if not fs.is_dir(vulkan_prefix)
      if get_option('wrap_mode') == 'nodownload'
        error(advice, 'Without --wrap-mode=nodownload, Debian 12 fetches them.')
      endif
      fetch = run_command(find_program('fetch.sh'), meson.current_build_dir(), check: false)
      if fetch.returncode() != 0
        error(advice, 'They could not be fetched:\n' + fetch.stderr().strip())
      endif
    endif
  endif

  vk_registry = vulkan_prefix / 'share/vulkan/registry/vk.xml'
  spirv_grammar = spirv_prefix / 'include/spirv/unified1/spirv.core.grammar.json'
  header_args = []
  foreach prefix : vulkan_prefix == spirv_prefix ? [vulkan_prefix] : [vulkan_prefix, spirv_prefix]
    # Naming /usr/include would put it before the C++ library's folders, whose #include_next then fails.
    header_args += prefix / 'include' == '/usr/include' ? [] : ['-isystem', prefix / 'include']
  endforeach
  if fs.is_file(vk_registry) and fs.is_file(spirv_grammar)
    headers_found = cpp.compiles(version_test, args: header_args, name: source + ' headers are 1.4.309 or newer')
  endif
  if headers_found
    # Meson lets no target depend on a file in the build folder that it did not make, but fetched ones never change.
    registry_files = source == 'fetched' ? [] : [vk_registry, spirv_grammar]
    break
  endif
endforeach

if not headers_found
  error(advice, 'These are missing or too old:', vk_registry, spirv_grammar)
endif
add_project_arguments(header_args, language: 'cpp')
