# scripts/fuzz.sh builds and runs these, with Clang.
foreach name, dependency : {'spirv': rasterizer_dep, 'entry': rasterizer_dep, 'ir': compiler_dep}
  executable(
    'fuzz_' + name,
    name + '.cpp',
    dependencies: dependency,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach

executable('make_seeds', 'make_seeds.cpp', dependencies: compiler_dep, build_by_default: false)
