vk_sources = files(
  'buffer.cpp',
  'command_buffer.cpp',
  'command_pool.cpp',
  'commands/bind.cpp',
  'commands/draw.cpp',
  'commands/dynamic_state.cpp',
  'commands/executor.cpp',
  'commands/query_tracker.cpp',
  'commands/rendering.cpp',
  'commands/transfer.cpp',
  'commands/transform_feedback.cpp',
  'descriptor_pool.cpp',
  'descriptor_set.cpp',
  'descriptor_set_layout.cpp',
  'device.cpp',
  'device_memory.cpp',
  'event.cpp',
  'fence.cpp',
  'format_properties.cpp',
  'framebuffer.cpp',
  'graphics_pipeline.cpp',
  'graphics_state.cpp',
  'host_image_copy.cpp',
  'image.cpp',
  'instance.cpp',
  'legacy/commands.cpp',
  'legacy/queries.cpp',
  'legacy/render_pass.cpp',
  'monitor.cpp',
  'object.cpp',
  'physical_device.cpp',
  'pipeline.cpp',
  'pipeline_cache.cpp',
  'pipeline_executables.cpp',
  'private_data.cpp',
  'properties/descriptors.cpp',
  'properties/device.cpp',
  'properties/graphics.cpp',
  'properties/resources.cpp',
  'properties/shaders.cpp',
  'query_pool.cpp',
  'queue.cpp',
  'render_pass.cpp',
  'result.cpp',
  'sampler.cpp',
  'semaphore.cpp',
  'shader_module.cpp',
  'shared_memory.cpp',
  'spare_memory.cpp',
  'stage_compiler.cpp',
  'wsi/surface.cpp',
  'wsi/surface_queries.cpp',
  'wsi/swapchain.cpp',
  'wsi/wayland.cpp',
  'wsi/x11.cpp',
  'wsi/x11_refresh.cpp',
)
subdir('tables')

# The window libraries are loaded at run time, so only their headers are needed.
vk_deps = [rasterizer_dep, dependency('dl')]
foreach name : ['x11', 'xcb', 'xcb-randr', 'xcb-shm', 'wayland-client']
  vk_deps += dependency(name).partial_dependency(compile_args: true, includes: true)
endforeach

version_parts = meson.project_version().split('.')
vk_lib = static_library(
  'vk',
  vk_sources,
  cpp_args: [
    '-DPUMICE_VERSION="@0@"'.format(meson.project_version()),
    '-DPUMICE_VERSION_MAJOR=' + version_parts[0],
    '-DPUMICE_VERSION_MINOR=' + version_parts[1],
    '-DPUMICE_VERSION_PATCH=' + version_parts[2],
  ],
  dependencies: vk_deps,
)
vk_dep = declare_dependency(link_with: vk_lib, sources: [vk_tables[0], vk_tables[1]], dependencies: vk_deps)
