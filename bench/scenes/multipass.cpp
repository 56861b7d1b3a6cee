// Scenes in which later passes read what earlier ones drew.
#include "scenes/world.hpp"

namespace bench {
namespace {

Workload shadows(Context& context) {
  const World world = makeCourtyard(context);
  const ShadowMap shadowMap(context, world, context.height > 512 ? 2048 : 512);
  const Set material = makeSet(context, {pavingTexture(context), shadowMap.binding});
  const Pipeline pipeline =
      makePipeline(context, world.describePipeline(context, "mesh.vert", "shadowed.frag", {material}));
  const Canvas canvas(context);
  return animate(context, canvas.color, [=](Commands& commands, float time) {
    world.update(time);
    shadowMap.record(commands, world, time);
    canvas.draw(commands, world, time, pipeline, {world.frame, material});
  });
}

// Three half-float targets, then 16 lights.
Workload deferred(Context& context) {
  World world = makeCourtyard(context);
  world.lightCount = 16;
  GraphicsInfo info = world.describePipeline(context, "mesh.vert", "gbuffer.frag", {makePavingMaterial(context)});
  info.colors.assign(3, kHdrFormat);
  const Pipeline geometry = makePipeline(context, info);

  VkSampler nearest = makeSampler(context, {VK_FILTER_NEAREST, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE});
  std::vector<Image> layers;
  std::vector<Binding> inputs;
  for (const VkFormat format : {kHdrFormat, kHdrFormat, kHdrFormat, kDepthFormat}) {
    layers.push_back(makeTarget(context, format));
    inputs.push_back(sampled(layers.back(), nearest));
  }
  const Image screen = makeTarget(context, kScreenFormat);
  const ScreenPass lighting(context, "deferred.frag", screen, {world.frame, makeSet(context, inputs)});
  return animate(context, screen, [=](Commands& commands, float time) {
    world.update(time);
    commands.beginPass({.colors = {{&layers.at(0)}, {&layers.at(1)}, {&layers.at(2)}}, .depth = {&layers.at(3)}});
    commands.bind(geometry, info.sets);
    world.draw(commands, time);
    commands.endPass();
    finishAttachments(commands);
    lighting.record(commands);
  });
}

// A plain scene, then thirteen full-screen passes.
Workload postProcessing(Context& context) {
  World world = makeCourtyard(context);
  for (Object& object : world.objects) object.tint *= object.spin > 0.7F ? 6 : 0.5F;
  GraphicsInfo info = world.describePipeline(context, "mesh.vert", "plain.frag", {});
  info.colors = {kHdrFormat};
  const Pipeline pipeline = makePipeline(context, info);
  const Canvas canvas(context, kHdrFormat);
  const PostChain chain(context, canvas.color, 0.8F);
  return animate(context, chain.result, [=](Commands& commands, float time) {
    world.update(time);
    canvas.draw(commands, world, time, pipeline, info.sets);
    chain.record(commands);
  });
}

}  // namespace

std::vector<Scene> multipassScenes() {
  return {{"graphics/shadows", shadows}, {"graphics/deferred", deferred}, {"graphics/post", postProcessing}};
}

}  // namespace bench
