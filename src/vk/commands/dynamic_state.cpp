// The vkCmdSet commands, made from the rows of graphics_state.def. Each records stores to the queue's graphics state.
#include "vk/command_buffer.hpp"
#include "vk/commands/executor.hpp"
#include "vk/state_fields.hpp"

namespace pumice::vk {
namespace {

struct RecordedStore {
  template <typename T>
  void operator()(size_t offset, const T& value) const {
    commands.record([=](Executor& executor) {
      executor.setState(*reinterpret_cast<T*>(reinterpret_cast<std::byte*>(&executor.state) + offset), value);
    });
  }

  CommandBuffer& commands;
};

template <State kState>
FieldSetter<kState, RecordedStore> setterOf(CommandBuffer& commands) {
  return {{commands}};
}

}  // namespace

#define WITHOUT_PARENTHESES(...) __VA_ARGS__
#define COMMAND(name, command, parameters, statement)                          \
  void api::command(CommandBuffer& commands, WITHOUT_PARENTHESES parameters) { \
    const auto set = setterOf<State::name>(commands);                          \
    statement;                                                                 \
  }
#include "vk/graphics_state.def"
#undef WITHOUT_PARENTHESES

}  // namespace pumice::vk
