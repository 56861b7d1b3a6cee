rasterizer_sources += files(
  'draw_queue.cpp',
  'draw_state.cpp',
  'fragment_strategy.cpp',
  'prepared_state.cpp',
  'program_variants.cpp',
  'render_pass.cpp',
)
