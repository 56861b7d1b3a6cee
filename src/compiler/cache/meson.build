compiler_sources += files(
  'constants.cpp',
  'entry.cpp',
  'entry_format.cpp',
  'folder.cpp',
  'key.cpp',
  'pipeline_cache.cpp',
  'shader_cache.cpp',
  'validate_shader.cpp',
)

# The back end is left out: no entry holds its work.
cached_folders = []
foreach folder : ['ir', 'passes', 'spirv', 'cache']
  cached_folders += meson.project_source_root() / 'src' / 'compiler' / folder
endforeach
compiler_sources += custom_target(
  output: 'build_id.cpp',
  depfile: 'build_id.d',
  command: [python, files('generate_build_id.py'), '--output', '@OUTPUT@', '--depfile', '@DEPFILE@', cached_folders],
)
