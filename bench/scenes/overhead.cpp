// Commands that are too small to share between threads, in numbers: what they cost is the driver's overhead.
#include "scenes/frames.hpp"
#include "scenes/kernel.hpp"

namespace bench {
namespace {

constexpr uint32_t kCommands = 500;

Workload tinyDispatches(Context& context) {
  constexpr uint32_t kGroups = 8;
  constexpr uint32_t kCount = 64 * kGroups;
  constexpr uint32_t kRounds = 3;
  const Buffer values = makeBuffer(context, kCount * sizeof(uint32_t));
  const Kernel kernel(context, "count_up.comp", {storage(values)});
  const Step step = repeat(context, [=](Commands& commands) {
    vkCmdFillBuffer(commands, values.handle, 0, VK_WHOLE_SIZE, 0);
    commands.barrier();
    for (uint32_t index = 0; index < kCommands; ++index) kernel.dispatch(commands, {kGroups, 1, 1}, kRounds);
  });
  return {step, values, [=] { expectEqual(values, std::vector<uint32_t>(kCount, kCommands * kRounds)); }};
}

Workload triangles(Context& context, VkExtent2D size, uint32_t passes) {
  const Image screen = makeTarget(context, VK_FORMAT_R8G8B8A8_UNORM, size);
  const Pipeline pipeline =
      makePipeline(context, {.vertex = context.shader("triangle.vert"), .fragment = context.shader("triangle.frag")});
  return animate(context, screen, [=](Commands& commands, float /*time*/) {
    for (uint32_t pass = 0; pass < passes; ++pass) {
      commands.beginPass({.colors = {{&screen}}});
      commands.bind(pipeline);
      vkCmdDraw(commands, 3, 1, 0, 0);
      commands.endPass();
      commands.barrier();
    }
  });
}

Workload tinyCopies(Context& context) {
  constexpr VkDeviceSize kBytes = 16 << 10;
  const std::vector<uint32_t> words = context.randomWords(kBytes / 4);
  const Buffer source = makeBuffer(context, words);
  const Buffer target = makeBuffer(context, kBytes);
  const Step step = repeat(context, [=](Commands& commands) {
    const VkBufferCopy region{0, 0, kBytes};
    for (uint32_t index = 0; index < kCommands; ++index) {
      vkCmdCopyBuffer(commands, source.handle, target.handle, 1, &region);
      commands.barrier();
    }
  });
  return {step, target, [=] { expectEqual(target, words); }};
}

}  // namespace

std::vector<Scene> overheadScenes() {
  return {{"overhead/tiny-dispatches", tinyDispatches},
          {"overhead/tiny-passes",
           [](Context& context) {
             return triangles(context, {80, 24}, kCommands);
           }},
          {"overhead/tiny-copies", tinyCopies},
          {"overhead/small-frame", [](Context& context) {
             return triangles(context, {512, 512}, 1);
           }}};
}

}  // namespace bench
