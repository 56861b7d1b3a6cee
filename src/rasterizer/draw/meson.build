rasterizer_sources += files(
  'draw_queue.cpp',
  'draw_state.cpp',
  'fragment_strategy.cpp',
  'geometry_jobs.cpp',
  'mesh_launcher.cpp',
  'pass_history.cpp',
  'prepared_state.cpp',
  'program_variants.cpp',
  'render_pass.cpp',
  'stage_program.cpp',
  'tile_runner.cpp',
)
