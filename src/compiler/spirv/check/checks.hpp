// What the translator adds to a shader under PUMICE_CHECK. It calls these only if Context::sites is there.
//
// Checks are made here, and not in a later pass, because only the translator sees an index before it has become an
// offset, and a variable before it has been zeroed.
#pragma once

#include <span>

#include "compiler/passes/passes.hpp"
#include "compiler/spirv/check/site.hpp"
#include "compiler/spirv/image_op.hpp"
#include "compiler/spirv/pointers.hpp"

namespace pumice::spirv {

// accesses.cpp

/// Remembers an index of the access chain `inst`, before `deref` moves by it.
void noteIndex(Context& c, Deref& deref, Instruction inst, const Object& index);
/// Checks a load, a store or an atomic, and makes it by `perform`, except at an address outside every buffer.
Item checkAccess(Context& c, const Deref& deref, Action action, FunctionRef<Item()> perform);
/// The same for the stage's input at `deref`, which is read in another way.
inline void checkRead(Context& c, const Deref& deref) {
  checkAccess(c, deref, Action::Read, [] { return Item(); });
}
/// Of an element that is about to be used. An image and its sampler are checked one by one.
void checkDescriptor(Context& c, uint32_t descriptor, U32 element, bool isSampler);

// texels.cpp

/// Checks an image operation, and makes it by `perform`.
void checkImageOperation(Context& c, const ImageOp& op, std::span<const ir::Value> operands,
                         FunctionRef<void()> perform);

// workgroups.cpp

void watchWorkgroupBegin(Context& c);
void watchWorkgroupEnd(Context& c);
/// Call it before the barrier itself.
void watchBarrier(Context& c, ir::MemoryOrder order, bool isOfWorkgroup);
void watchFence(Context& c, ir::MemoryOrder order);
/// Rules out the regroupings of invocations that the checks of the finished shader could tell.
void reflectChecks(Shader& shader);

// prune_events.cpp

/// Drops the events that cannot lead to a finding, once all of the shader has been seen.
void pruneWorkgroupEvents(Context& c, ir::Function& function);

// unwritten.cpp

/// What the variable, or the OpUndef, with this id holds at first: zeros, which count as never written.
Item unwrittenValue(Context& c, const Type& type, Id id);
ir::Value unwrittenScalar(Context& c, ir::Type type, Id id);
/// `purpose` is what the values reach, such as "a branch".
void requireWritten(Context& c, std::span<const ir::Value> values, std::string_view purpose);
/// Of a value that is about to be stored.
void checkStoredValue(Context& c, const Deref& deref, const Object& value);
/// Of the value that an output has as it leaves the shader.
void checkOutput(Context& c, uint32_t slot, ir::Value value);

// follow_unwritten.cpp

/// Turns each Use into a test of whether its values have been written.
ir::Function followUnwrittenValues(const ir::Function& function, CheckTable& table);

// print.cpp

/// Translates an extended instruction if it is debugPrintfEXT.
void translatePrint(Context& c, Instruction inst);

}  // namespace pumice::spirv
