// A recorded command is a closure in an arena. So each vkCmd function says in one place what it keeps from its
// arguments and what it does with that when the queue runs it.
#pragma once

#include <span>
#include <type_traits>

#include "rasterizer/device/memory.hpp"
#include "rasterizer/kernels/descriptors.hpp"
#include "vk/bind_point.hpp"
#include "vk/object.hpp"

namespace pumice::vk {

class Executor;

struct CommandBuffer : Object {
  /// Stands for work whose length is not known.
  static constexpr uint64_t kUnbounded = uint64_t{1} << 32;

  /// What later commands of the same recording depend on.
  struct Recording {
    bool insidePass = false;
    // Of a pass that vkCmdBeginRenderPass began.
    const RenderPass* renderPass = nullptr;
    uint32_t subpass = 0;
    VkRect2D area{};
    uint32_t layers = 0;
    std::span<const VkImageView> attachments;
    std::span<const VkClearValue> clearValues;
    /// The last set pushed at each bind point, which the next push starts from.
    ByBindPoint<std::span<const std::byte>> pushedSets;
    std::array<const std::byte*, rast::kMaxDescriptorSets> descriptorBuffers{};
  };

  /// Records a change of state.
  template <typename Action>
  void record(const Action& action) {
    struct Closure : Command {
      Action action;
    };
    const auto run = [](const Command& self, Executor& executor) {
      static_cast<const Closure&>(self).action(executor);
    };
    Command* command = arena.make<Closure>(Command{run, nullptr}, action);
    *last_ = command;
    last_ = &command->next;
  }

  /// Records work that touches about so many bytes.
  template <typename Action>
  void record(uint64_t bytes, const Action& action) {
    workBytes_ += bytes;
    record(action);
  }

  /// A copy that lives as long as the recording.
  template <typename T>
  std::span<const T> keep(const T* elements, size_t count) {
    return arena.copy(elements, count);
  }

  /// Stops if the device is lost. A command that fails throws, and leaves the executor fit only to be destroyed.
  void replay(Executor& executor) const;

  uint64_t workBytes() const { return workBytes_; }
  /// Whether it is sure to run in a few microseconds.
  bool isBrief() const;

  void reset(bool releaseMemory);
  void noteFailure(VkResult result);
  VkResult failure() const { return failure_; }

  rast::KernelArena arena;
  Recording recording;
  bool keepsNames = false;  ///< As Settings::keepsNames.

 private:
  struct Command {
    void (*run)(const Command& self, Executor& executor);
    Command* next;
  };

  Command* first_ = nullptr;
  Command** last_ = &first_;
  uint64_t workBytes_ = 0;
  VkResult failure_ = VK_SUCCESS;
};

}  // namespace pumice::vk
