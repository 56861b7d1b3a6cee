#include "scenes/kernel.hpp"

namespace bench {

Kernel::Kernel(Context& context, const std::string& shader, const std::vector<Binding>& bindings)
    : Kernel(context, context.shader(shader), bindings) {}

Kernel::Kernel(Context& context, VkShaderModule shader, const std::vector<Binding>& bindings)
    : set(makeSet(context, bindings)), pipeline(makePipeline(context, ComputeInfo{shader, {set}})) {}

Step repeat(Context& context, const std::function<void(Commands&)>& record) {
  return [&context, record](uint32_t /*frame*/) { run(context, record); };
}

Step repeat(Context& context, const Dispatch& dispatch) {
  const Kernel kernel(context, dispatch.shader, dispatch.bindings);
  return repeat(context, [=](Commands& commands) { kernel.dispatch(commands, dispatch.groups, dispatch.pushed); });
}

Step repeatWithNewPipelines(Context& context, const Dispatch& dispatch) {
  const Spirv code = Context::code(dispatch.shader);
  const Kernel first(context, dispatch.shader, dispatch.bindings);
  return [=, &context](uint32_t frame) {
    Kernel kernel = first;
    kernel.pipeline = makePipeline(context, ComputeInfo{makeModule(context, code), {kernel.set}, variation(frame)});
    run(context, [&](Commands& commands) { kernel.dispatch(commands, dispatch.groups, dispatch.pushed); });
  };
}

Workload checked(Step step, const Buffer& output, double tolerance, const std::function<double(size_t)>& expected) {
  const auto verify = [=] {
    const std::span<float> results = output.as<float>();
    for (size_t index = 0; index < results.size(); index += results.size() / 1000 | 1) {
      expectNear(results[index], expected(index), tolerance, index);
    }
  };
  return {std::move(step), output, verify};
}

}  // namespace bench
