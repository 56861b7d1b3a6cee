test(
  'draw',
  executable(
    'draw_test',
    files('assembly_test.cpp', 'clipper_test.cpp', 'plane_copy_test.cpp', 'tessellator_test.cpp'),
    dependencies: [gtest_dep, rasterizer_dep, rapidcheck_dep],
    override_options: ['optimization=0'],
  ),
  protocol: 'gtest',
  env: {'RC_PARAMS': 'seed=1 max_success=2000'},
)
