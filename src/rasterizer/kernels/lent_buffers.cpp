#include "rasterizer/kernels/lent_buffers.hpp"

#include "rasterizer/formats/texel.hpp"

namespace pumice::rast {
namespace {

using ir::U32;

/// Whether `bytes` at `offset` leave `margin` bytes of a buffer on either side.
ir::Bool liesWithin(U32 offset, uint32_t bytes, U32 size, uint32_t margin) {
  const uint32_t slack = 2 * margin + bytes - 1;
  return offset - margin < max(size, slack) - slack;
}

}  // namespace

void LentBuffers::add(std::span<const std::byte> buffer, bool hasAddress) {
  ranges_.add(buffer);
  ++count_;
  countWithAddress_ += hasAddress ? 1 : 0;
}

void LentBuffers::remove(std::span<const std::byte> buffer, bool hasAddress) {
  ranges_.remove(buffer);
  --count_;
  countWithAddress_ -= hasAddress ? 1 : 0;
}

bool readsAddresses(const ir::Function& shader) {
  for (ir::Value value = 0; value < shader.size(); ++value) {
    if (shader[value].op == ir::Op::Load && mayBeDeviceAddress(ir::MemoryAccess::of(shader, value))) return true;
  }
  return false;
}

ir::Value loadWithoutPadding(ir::Builder& b, const ir::MemoryAccess& load) {
  // Neither form is checked, so neither may be moved to where control never goes.
  const uint8_t flags =
      load.access.has(ir::kInvariant) ? uint8_t{ir::kReadOnly} : load.access.flags & (ir::kReadOnly | ir::kVolatile);
  const ir::Address address{{b, load.pointer}, {b, load.offset}, flags, {}, load.access.order};
  const uint32_t bytes = load.access.bytes;
  if (!load.isChecked()) return loadExactly(b, address, bytes).in(b);

  const U32 size(b, load.size);
  const ir::Value result = b.declare(load.elementType());
  b.set(result, b.constant(load.elementType(), 0));
  // Far from the ends, the buffer is its own padding: a load that is not checked stays near its active lanes.
  rarely(
      anyMay(isActive(b) & !liesWithin(address.offset, bytes, size, ir::kOverread)),
      [&] {
        when(liesWithin(address.offset, bytes, size, 0), [&] { b.set(result, loadExactly(b, address, bytes).in(b)); });
      },
      [&] { b.set(result, loadBytes(b, address, bytes).in(b)); });
  return b.get(result);
}

}  // namespace pumice::rast
