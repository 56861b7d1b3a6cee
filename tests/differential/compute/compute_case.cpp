// A compute program as a case: its whole shader, its dispatch through Vulkan, and the host's model as its oracle.
#include <algorithm>
#include <map>

#include "case.hpp"
#include "compute/generator.hpp"
#include "devices.hpp"
#include "kit/commands.hpp"
#include "shaders.hpp"

namespace differential::compute {
namespace {

constexpr uint8_t kGuardByte = 0xa5;

/// A line of the shader, and a word that shows that it is needed.
constexpr std::pair<const char*, const char*> kPreamble[] = {
    {"#extension GL_EXT_shader_explicit_arithmetic_types : require", ""},
    {"#extension GL_EXT_shader_atomic_int64 : require", "atomic"},
    {"#extension GL_EXT_buffer_reference : require", "buffer_reference"},
    {"#extension GL_EXT_scalar_block_layout : require", "std430"},
    {"#extension GL_EXT_nonuniform_qualifier : require", "nonuniformEXT"},
    {"#extension GL_EXT_control_flow_attributes : require", "unroll]]"},
    {"#extension GL_KHR_shader_subgroup_arithmetic : require", "ubgroup"},
    {"#extension GL_KHR_shader_subgroup_ballot : require", "subgroupB"},
    {"#extension GL_KHR_shader_subgroup_vote : require", "subgroupA"},
    {"#extension GL_KHR_shader_subgroup_shuffle : require", "subgroupShuffle"},
    {"#extension GL_KHR_shader_subgroup_clustered : require", "subgroupClustered"},
    {"#extension GL_KHR_shader_subgroup_quad : require", "subgroupQuad"},
    {"#extension GL_EXT_shader_subgroup_extended_types_int8 : require", "subgroup"},
    {"#extension GL_EXT_shader_subgroup_extended_types_int16 : require", "subgroup"},
    {"#extension GL_EXT_shader_subgroup_extended_types_int64 : require", "subgroup"},
    {"layout(push_constant) uniform Push { uint64_t address[6]; uint word[4]; uint far; } push;", "push."},
    // Through a variable, as glslang writes invalid SPIR-V for some expressions of specialization constants.
    {"layout(constant_id = 0) const uint kSpecialized = 77u; uint specialized = kSpecialized;", "specialized"},
};
static_assert(kMaxRegions == 6, "the push constants above have an address for each region");

std::string sourceOf(const Program& program) {
  const std::string code = fmt::format("{}void main() {{\n{}}}\n", program.functions, program.main.glsl);
  const Triple& size = program.grid.size;
  std::string body =
      fmt::format("layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;\n", size[0], size[1], size[2]);
  for (const Region& region : program.regions) {
    for (const View& view : region.views) {
      if (code.find(view.name) != std::string::npos) body += region.format(view.kind->declaration, {&view}) + "\n";
    }
  }
  return completeShader(kPreamble, body + code);
}

/// Where an array starts in the region's buffer. That of an image only carries its texels in and out.
size_t offsetOf(const Region& region, uint32_t array) {
  return (Region::kGuard + size_t{array} * region.stride()) * region.type->bytes();
}

Result resultOf(const Region& region, std::vector<uint8_t> bytes) {
  return {fmt::format("the buffer of m{}", region.number), region.type->bytes(), std::move(bytes)};
}

std::vector<uint8_t> bytesOf(const Region& region, const std::vector<uint64_t>& elements) {
  const uint32_t each = region.type->bytes();
  std::vector<uint8_t> bytes(offsetOf(region, region.arrays), kGuardByte);
  for (uint32_t array = 0; array < region.arrays; ++array) {
    uint8_t* first = &bytes[offsetOf(region, array)];
    for (size_t i = 0; i < region.size; ++i) std::memcpy(first + i * each, &elements[array * region.size + i], each);
  }
  return bytes;
}

Results runOnHost(const Program& program, uint32_t subgroupSize) {
  const Grid& grid = program.grid;
  const auto split = [](uint32_t index, const Triple& size) {
    return Triple{index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
  };
  Memory memory;
  for (const Region& region : program.regions) {
    memory.push_back(region.initialElements());
    if (region.storage == Storage::Private) memory.back().resize(size_t{region.size} * grid.workgroupSize());
  }
  std::vector<Invocation> invocations(grid.workgroupSize());
  Lanes lanes;
  for (uint32_t i = 0; i < invocations.size(); ++i) {
    invocations[i] = {.local = split(i, grid.size),
                      .localIndex = i,
                      .subgroupSize = subgroupSize,
                      .variables = std::vector<uint64_t>(program.variables),
                      .memory = &memory};
    lanes.push_back(&invocations[i]);
  }
  for (uint32_t workgroup = 0; workgroup < grid.workgroups(); ++workgroup) {
    for (Invocation& self : invocations) {
      self.workgroup = split(workgroup, grid.count);
      self.flow = Flow::Onwards;
    }
    program.main.run(lanes);
  }
  Results results;
  for (const Region& region : program.regions) {
    if (region.isBound()) results.push_back(resultOf(region, bytesOf(region, memory[region.number])));
  }
  return results;
}

/// A region's Vulkan objects.
struct Resource {
  const Region& region;
  kit::Buffer buffer;
  std::vector<kit::Image> images;

  Resource(kit::Device& device, const Region& region)
      : region(region), buffer(kit::makeBuffer(device, bytesOf(region, region.initialElements()))) {
    for (uint32_t array = 0; region.storage == Storage::Image && array < region.arrays; ++array) {
      images.push_back(kit::makeImage(device, {region.texelFormat(), region.width, region.size / region.width}));
    }
  }

  kit::Binding binding(kit::Device& device, VkDescriptorType type) const {
    kit::Binding binding{type};
    for (uint32_t array = 0; array < region.arrays; ++array) {
      const VkDescriptorBufferInfo range{buffer.handle, offsetOf(region, array), region.size * region.type->bytes()};
      if (!images.empty()) {
        binding.images.push_back(
            {kit::makeSampler(device, {VK_FILTER_NEAREST}), images[array].view, VK_IMAGE_LAYOUT_GENERAL});
      } else if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER) {
        binding.texelBuffers.push_back(
            device.create(vkCreateBufferView, vkDestroyBufferView,
                          VkBufferViewCreateInfo{VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, range.buffer,
                                                 region.texelFormat(), range.offset, range.range}));
      } else {
        binding.buffers.push_back(range);
      }
    }
    return binding;
  }

  void copyTexels(VkCommandBuffer commands, bool intoImages) const {
    for (uint32_t array = 0; array < images.size(); ++array) {
      VkBufferImageCopy copy = kit::wholeRegion(images[array]);
      copy.bufferOffset = offsetOf(region, array);
      if (intoImages) {
        vkCmdCopyBufferToImage(commands, buffer.handle, images[array].handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
      } else {
        vkCmdCopyImageToBuffer(commands, images[array].handle, VK_IMAGE_LAYOUT_GENERAL, buffer.handle, 1, &copy);
      }
    }
  }
};

void dispatch(kit::Device& device, VkCommandBuffer commands, const Program& program) {
  const Triple& count = program.grid.count;
  if (program.launch == Launch::Direct) {
    vkCmdDispatch(commands, count[0], count[1], count[2]);
  } else if (program.launch == Launch::Indirect) {
    vkCmdDispatchIndirect(commands, kit::makeBuffer(device, std::vector(count.begin(), count.end())).handle, 0);
  } else {
    const size_t longest = std::ranges::max_element(count) - count.begin();
    Triple base{};
    Triple first = count;
    Triple second = count;
    base[longest] = first[longest] = count[longest] / 2;
    second[longest] -= base[longest];
    vkCmdDispatchBase(commands, base[0], base[1], base[2], second[0], second[1], second[2]);
    vkCmdDispatch(commands, first[0], first[1], first[2]);
  }
}

/// Its last binding is a texel buffer whose view is gone.
kit::Set makeSetWithDestroyedView(kit::Device& device, std::vector<kit::Binding> bindings) {
  const VkBufferViewCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                    nullptr,
                                    0,
                                    kit::makeBuffer(device, 4).handle,
                                    VK_FORMAT_R32_UINT,
                                    0,
                                    4};
  VkBufferView view = VK_NULL_HANDLE;
  kit::check(vkCreateBufferView(device, &info, nullptr, &view), "making a view");
  bindings.push_back({.type = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, .texelBuffers = {view}});
  const kit::Set set = kit::makeSet(device, bindings);
  vkDestroyBufferView(device, view, nullptr);
  return set;
}

class ComputeCase : public Case {
 public:
  explicit ComputeCase(Program program) : program_(std::move(program)) {}

  bool isRobust() const override { return program_.isRobust; }
  bool isPortable() const override { return true; }

  std::string text() const override {
    static constexpr const char* kLaunches[] = {"", ", indirectly", ", in two halves"};
    std::string text =
        fmt::format("// Dispatch {}{}. Robustness is {}.{}\n// push.word = {}; specialized = {}\n",
                    fmt::join(program_.grid.count, " x "), kLaunches[static_cast<size_t>(program_.launch)],
                    isRobust() ? "on" : "off", program_.isOptimised ? " The shader goes through spirv-opt -O." : "",
                    fmt::join(program_.push.word, ", "), program_.specialized);
    for (const Region& region : program_.regions) {
      if (!region.isBound()) continue;
      const std::vector<uint64_t> elements = region.initialElements();
      text +=
          fmt::format("// m{0}a, m{0}b... alias. {1} x {2} elements, from {3} in the buffer and {4} apart: {5:#x}...\n",
                      region.number, region.arrays, region.size, Region::kGuard, region.stride(),
                      fmt::join(elements.begin(), elements.begin() + std::min<size_t>(elements.size(), 4), " "));
    }
    return text + sourceOf(program_);
  }

  Results run(kit::Device& device) override {
    if (code_.empty()) code_ = compile(VK_SHADER_STAGE_COMPUTE_BIT, sourceOf(program_), program_.isOptimised);
    return run(device, code_);
  }

  Results run(kit::Device& device, const kit::Spirv& code) const {
    const kit::Device::Scope scope(device);
    PushConstants push = program_.push;
    std::vector<Resource> resources;
    std::vector<kit::Binding> bindings(program_.bindings);
    for (const Region& region : program_.regions) {
      if (!region.isBound()) continue;
      const Resource& resource = resources.emplace_back(device, region);
      push.address[region.number] = kit::addressOf(device, resource.buffer) + offsetOf(region, 0);
      for (const View& view : region.views) {
        if (const auto type = view.kind->descriptor) bindings[view.binding] = resource.binding(device, *type);
      }
    }
    const kit::Set set = isFaulty() ? makeSetWithDestroyedView(device, bindings) : kit::makeSet(device, bindings);
    const kit::Pipeline pipeline =
        kit::makePipeline(device, kit::ComputeInfo{.shader = kit::makeModule(device, code),
                                                   .sets = {set},
                                                   .constants = {program_.specialized},
                                                   .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT});
    kit::run(device, [&](kit::Commands& commands) {
      for (const Resource& resource : resources) resource.copyTexels(commands, true);
      commands.barrier();
      commands.bind(pipeline, {set});
      commands.push(push);
      dispatch(device, commands, program_);
      commands.barrier();
      for (const Resource& resource : resources) resource.copyTexels(commands, false);
    });
    Results results;
    for (const Resource& resource : resources)
      results.push_back(resultOf(resource.region, resource.buffer.read<uint8_t>()));
    return results;
  }

  const Results& expected(kit::Device& /*general*/, uint32_t subgroupSize) override {
    Results& results = expected_[program_.usesSubgroups ? subgroupSize : 0];
    if (results.empty()) results = runOnHost(program_, subgroupSize);
    return results;
  }

 protected:
  Program program_;

 private:
  kit::Spirv code_;
  std::map<uint32_t, Results> expected_;  ///< By subgroup size, where that matters.
};

/// Its results are undefined, so it gives and expects none.
class FaultyCase : public ComputeCase {
 public:
  explicit FaultyCase(Dice& dice) : ComputeCase(generateProgram(dice, true)), seed_(dice.word()) {}

  bool isPortable() const override { return false; }
  bool isFaulty() const override { return true; }
  std::string text() const override { return ComputeCase(planted(16).first).text(); }
  const Results& expected(kit::Device& /*general*/, uint32_t /*subgroupSize*/) override { return none_; }

  Results run(kit::Device& device) override {
    const auto [program, kind] = planted(subgroupSizeOf(device));
    const std::string source = sourceOf(program);
    const auto line = std::ranges::count(std::string_view(source).substr(0, source.find(kFaultComment)), '\n') + 1;
    fmt::print(stderr, "{}{} at test.glsl:{}\n", kPlantedMark, kind, line);
    ComputeCase::run(device, compile(VK_SHADER_STAGE_COMPUTE_BIT, source, program.isOptimised, true));
    return none_;
  }

 private:
  /// The program with its fault, and the fault's kind. Which spots are reached may depend on the size of subgroups.
  std::pair<Program, std::string> planted(uint32_t subgroupSize) const {
    std::ranges::fill(*program_.spots, Spot());
    runOnHost(program_, subgroupSize);
    Fault fault = plantFault(program_, seed_);
    Program program = program_;
    program.main.glsl = std::move(fault.main);
    program.functions = std::move(fault.functions);
    return {program, fault.kind};
  }

  uint32_t seed_;
  Results none_;
};

}  // namespace
}  // namespace differential::compute

std::unique_ptr<differential::Case> differential::generateCompute(Dice& dice) {
  return std::make_unique<compute::ComputeCase>(compute::generateProgram(dice));
}

std::unique_ptr<differential::Case> differential::generateFaulty(Dice& dice) {
  return std::make_unique<compute::FaultyCase>(dice);
}
