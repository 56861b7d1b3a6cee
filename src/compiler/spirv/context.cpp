#include "compiler/spirv/context.hpp"

#include <utility>

#include "compiler/spirv/check/checks.hpp"
#include "compiler/spirv/check/sites.hpp"
#include "compiler/spirv/memory.hpp"
#include "compiler/spirv/numbers.hpp"
#include "compiler/spirv/translate.hpp"
#include "compiler/spirv/variables.hpp"

namespace pumice::spirv {
namespace {

const EntryPoint& findEntryPoint(const ModuleIndex& module, const Options& options) {
  const EntryPoint* entry = module.findEntryPoint(options.entryPoint, infoOf(options.stage).executionModel);
  if (entry == nullptr) {
    module.failAt({}, Error(concat("the module has no ", nameOf(options.stage), " entry point named \"",
                                   options.entryPoint, "\"")));
  }
  return *entry;
}

}  // namespace

Context::Context(const ModuleIndex& index, const Options& chosenOptions, const Settings& chosenSettings)
    : module(index),
      options(chosenOptions),
      settings(chosenSettings),
      entry(findEntryPoint(index, chosenOptions)),
      types_(index.typeCount()),
      globals_(index.globalCount()) {
  if (settings.checkBits != 0) sites = std::make_unique<Sites>(*this);
}

Context::~Context() = default;

const Type& Context::type(Id id) {
  const IdInfo& info = module.info(id);
  if (info.kind != IdKind::Type) fail("%", id, " is not a type");
  if (types_[info.index] == nullptr) {
    const Nested nested(depth);
    const Instruction outer = std::exchange(current, module.definition(id));
    types_[info.index] = &buildType(*this, current);
    current = outer;
  }
  return *types_[info.index];
}

const Item& Context::item(Id id) {
  const IdInfo& info = module.info(id);
  if (info.kind == IdKind::Local) {
    if (!isBound(id)) fail("%", id, " is used where it has no value");
    return frame.locals[info.index];
  }
  if (info.kind != IdKind::Constant && info.kind != IdKind::Variable) fail("%", id, " is not a value");
  // Within a constant, an OpUndef has to stay a plain zero.
  if (sites && module.definition(id).op() == spv::OpUndef && !(current && current.grammar().family == Family::Constant))
    return scratch.make(unwrittenValue(*this, type(module.definition(id)[1]), id));
  if (globals_[info.index] == nullptr) {
    const Nested nested(depth);
    const Instruction outer = std::exchange(current, module.definition(id));
    const Frame caller = std::exchange(frame, {});
    const Item made = info.kind == IdKind::Constant ? translateConstant(*this, current) : makeGlobal(*this, current);
    globals_[info.index] = &scratch.make(made);
    frame = caller;
    current = outer;
  }
  return *globals_[info.index];
}

Object Context::object(const Item& item) {
  return {b, *item.type, item.deref != nullptr ? pointerAsScalars(*this, item).scalars : item.scalars};
}

Object Context::roundHalves(const Object& value) {
  return object(generate(*this, value.type(), [&](uint32_t i) { return narrow(value.type(), value[i]); }));
}

uint64_t Context::constantValue(Id id) {
  const auto bits = object(id)[0].constant();
  if (!bits) fail("%", id, " is not a constant");
  return *bits;
}

Item Context::zero(const Type& type) {
  Result result(*this, type);
  for (const ir::Type leaf : leavesOf(*this, type)) result.add(b.constant(leaf, 0));
  return result.finish();
}

void Context::bind(Id id, const Item& item) { frame.locals[module.info(id).index] = item; }

bool Context::isBound(Id id) const {
  const IdInfo& info = module.info(id);
  return info.function == frame.function && frame.locals[info.index].type != nullptr;
}

Frame Context::newFrame(uint32_t function) {
  return {function, scratch.array<Item>(module.functions()[function].localCount)};
}

Item generate(Context& c, const Type& type, FunctionRef<Operand(uint32_t)> scalar) {
  Result result(c, type);
  for (uint32_t i = 0; i < result.size(); ++i) result.add(scalar(i));
  return result.finish();
}

}  // namespace pumice::spirv
