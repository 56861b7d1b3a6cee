test(
  'images',
  executable(
    'images_test',
    files(
      'format_test.cpp',
      'huge_image_test.cpp',
      'lab.cpp',
      'reference.cpp',
      'sampling_test.cpp',
      'transfer_test.cpp',
    ),
    dependencies: [gtest_dep, rasterizer_dep, rapidcheck_dep],
    override_options: ['optimization=0'],
  ),
  protocol: 'gtest',
  timeout: 120,
  env: {'RC_PARAMS': 'seed=1 max_success=2000'},
)
