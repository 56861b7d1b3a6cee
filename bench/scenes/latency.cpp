// How long an application waits: for a new pipeline's first result, for its first triangle, and for a tiny job.
#include "scenes/kernel.hpp"
#include "scenes/world.hpp"

namespace bench {
namespace {

// Each step makes its modules and pipeline, draws a small picture and reads it back.
Workload newPipeline(Context& context, const char* vertex, const char* fragment,
                     const std::function<std::vector<Set>()>& makeSets) {
  context.width = context.height = 32;
  World world(context);
  world.lightCount = 2;
  world.objects = {{.mesh = makeSphere(context, {8, 4}), .scale = 4}};
  const GraphicsInfo first = world.describePipeline(context, vertex, fragment, makeSets());
  const Spirv vertexCode = Context::code(vertex);
  const Spirv fragmentCode = Context::code(fragment);
  const Canvas canvas(context);
  world.update(0);

  const Buffer output = makeBuffer(context, sizeof(uint32_t) * context.width * context.height);
  const auto step = [=, &context](uint32_t frame) {
    GraphicsInfo info = first;
    info.vertex = makeModule(context, vertexCode);
    info.fragment = makeModule(context, fragmentCode);
    info.constants = variation(frame);
    const Pipeline pipeline = makePipeline(context, info);
    run(context, [&](Commands& commands) {
      canvas.draw(commands, world, 0, pipeline, info.sets);
      commands.barrier();
      commands.copy(canvas.color, output);
    });
  };
  return {.step = step, .output = output, .picture = {context.width, context.height}, .maxSteps = kMaxNewPipelines};
}

Workload newLitPipeline(Context& context) {
  return newPipeline(context, "mesh.vert", "lit.frag",
                     [&] { return std::vector{makeSet(context, {pavingTexture(context)})}; });
}

Workload newPbrPipeline(Context& context) {
  return newPipeline(context, "mesh.vert", "pbr.frag", [&] { return std::vector{makePavingMaterial(context)}; });
}

Workload newShadowedPipeline(Context& context) {
  return newPipeline(context, "mesh.vert", "shadowed.frag", [&] {
    const World empty(context);
    const ShadowMap shadowMap(context, empty, 64);
    run(context, [&](Commands& commands) { shadowMap.record(commands, empty, 0); });
    return std::vector{makeSet(context, {pavingTexture(context), shadowMap.binding})};
  });
}

// It has no steps to time, so its result is the time from the start of the process.
Workload firstTriangle(Context& context) {
  const Image screen = makeTarget(context, VK_FORMAT_R8G8B8A8_UNORM, {256, 256});
  const Pipeline pipeline =
      makePipeline(context, {.vertex = context.shader("triangle.vert"), .fragment = context.shader("triangle.frag")});
  Workload workload = animate(context, screen, [=](Commands& commands, float /*time*/) {
    commands.beginPass({.colors = {{&screen}}});
    commands.bind(pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
    commands.endPass();
  });
  workload.maxSteps = 0;
  return workload;
}

// A dispatch of one workgroup.
Workload submitAndWait(Context& context) {
  constexpr uint32_t kCount = 128;
  const Buffer values = makeBuffer(context, kCount * sizeof(uint32_t));
  const Buffer addend = makeBuffer(context, std::vector<uint32_t>{7});
  const Step dispatch = repeat(context, {"scan_add.comp", {storage(values), storage(addend)}, {1, 1, 1}});
  const auto step = [=](uint32_t frame) {
    std::memset(values.mapped, 0, values.size);
    dispatch(frame);
  };
  return {step, values, [=] { expectEqual(values, std::vector<uint32_t>(kCount, 7)); }};
}

}  // namespace

std::vector<Scene> latencyScenes() {
  return {{"pipeline/new-lit", newLitPipeline},
          {"pipeline/new-pbr", newPbrPipeline},
          {"pipeline/new-shadowed", newShadowedPipeline},
          {"startup/first-triangle", firstTriangle},
          {"submit/submit-and-wait", submitAndWait}};
}

}  // namespace bench
