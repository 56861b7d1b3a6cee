# A file gives one module for each of its cases: `#ifdef CASE_cube` in sample.frag makes sample.cube.frag. A file
# without cases gives one module. Each function of two arguments in arithmetic.glsl is a case of arithmetic.comp.
fs = import('fs')
spirv_opt = find_program('spirv-opt')
modules = []  # Name, file and definitions.

foreach file : [
  'atomics.comp',
  'feedback.geom',
  'feedback.vert',
  'fragments.frag',
  'memory.comp',
  'meshlets.frag',
  'meshlets.mesh',
  'meshlets.task',
  'meshlets.vert',
  'paint.frag',
  'patches.tesc',
  'patches.tese',
  'post.frag',
  'procedural.frag',
  'sample.frag',
  'screen.vert',
  'shapes.geom',
  'shapes.vert',
  'show.frag',
  'storage.comp',
  'subgroups.comp',
]
  cases = []
  foreach line : fs.read(file).split('\n')
    if line.startswith('#ifdef CASE_')
      name = line.split()[1].substring(5)
      cases += [[file.replace('.', '.@0@.'.format(name)), file, ['-DCASE_' + name]]]
    endif
  endforeach
  modules += cases.length() > 0 ? cases : [[file, file, []]]
endforeach

foreach line : fs.read('arithmetic.glsl').split('\n')
  foreach type : ['uint', 'float']
    if line.startswith(type) and line.contains('(@0@ a, @0@ b)'.format(type))
      name = line.split('(')[0].split()[1]
      modules += [['arithmetic.@0@.comp'.format(name), 'arithmetic.comp', ['-DTYPE=' + type, '-DFUNCTION=' + name]]]
    endif
  endforeach
endforeach

foreach module : modules
  plain = custom_target(
    input: module[1],
    output: module[0] + '.spv',
    depfile: module[0] + '.d',
    command: [
      glslang, '--quiet', '--target-env', 'vulkan1.2', module[2], '--depfile', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
    ],
  )
  optimised = custom_target(
    input: plain,
    output: module[0] + '.opt.spv',
    command: [spirv_opt, '-O', '--target-env=vulkan1.2', '-o', '@OUTPUT@', '@INPUT@'],
  )
  bench_shaders += [plain, optimised]
endforeach
