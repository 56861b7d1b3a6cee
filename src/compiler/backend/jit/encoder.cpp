#include "compiler/backend/jit/encoder.hpp"

#include <algorithm>
#include <utility>

#include "compiler/backend/kernel.hpp"
#include "util/error.hpp"

namespace pumice::backend {

using namespace ir;

void Encoder::Thrower::handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* /*origin*/) {
  if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
  fail("cannot encode: ", message);
}

Encoder::Encoder(asmjit::Arch architecture, const TargetInfo& target, Listing listing) : target_(target) {
  if (code_.init(asmjit::Environment(architecture)) != asmjit::kErrorOk) throw std::bad_alloc();
  code_.setErrorHandler(&thrower_);
  if (listing == Listing::AssemblyWithBytes) logger_.addFlags(asmjit::FormatFlags::kMachineCode);
  if (listing != Listing::None) code_.setLogger(&logger_);
}

CodeGenerator::EntryPoint Encoder::add(const MachineFunction& function, uint32_t privateBytes, uint32_t fibers,
                                       const volatile uint32_t* cancel) {
  const auto count = static_cast<uint32_t>(function.insts.size());
  function_ = &function;
  cancel_ = cancel;
  exit_ = newLabel();
  labels_.assign(count, Label());
  firstMove_.assign(count + 2, 0);
  for (const Move& move : function.moves) ++firstMove_[move.before + 1];
  for (uint32_t position = 0; position <= count; ++position) firstMove_[position + 1] += firstMove_[position];
  // An odd number of cache lines, so that the fibers' frames do not compete for the same cache sets.
  frameStride_ = (privateBytes + function.frameBytes) | 64;
  const EntryPoint entry{assembler().offset(), size_t{frameStride_} * fibers};

  encodePrologue(privateBytes, fibers);
  encodeRange(0, count);
  if (fibers > 1) {
    const Label finished = newLabel();
    exitIfLastFiber();
    bind(finished);
    suspendFiber(finished);
  }
  bind(exit_);
  encodeEpilogue();
  while (!coldCode_.empty()) {
    for (const std::function<void()>& encodeCold : std::exchange(coldCode_, {})) encodeCold();
  }
  return entry;
}

CodeGenerator::Code Encoder::finish() {
  Code code{.instructionBytes = assembler().offset(), .listing = logger_.data()};
  code_.resetLogger();
  encodeConstants();
  const asmjit::CodeBuffer& buffer = code_.textSection()->buffer();
  code.bytes = {buffer.data(), buffer.size()};
  return code;
}

bool Encoder::makesCalls() const {
  const auto isCall = [](const MachineInst& inst) { return inst.op == Op::Call; };
  return std::any_of(function_->insts.begin(), function_->insts.end(), isCall);
}

void Encoder::callThrough(const Callable* callable, const void* context, void* slots) { callable->run(context, slots); }

const asmjit::Label& Encoder::labelAt(uint32_t position) {
  if (!labels_[position].isValid()) labels_[position] = newLabel();
  return labels_[position];
}

void Encoder::encodeMovesBefore(uint32_t position) {
  for (uint32_t i = firstMove_[position]; i < firstMove_[position + 1]; ++i)
    encodeMove(function_->moves[i].to, function_->moves[i].from);
}

/// Encodes the instructions up to `limit`, and the moves before it.
void Encoder::encodeRange(uint32_t first, uint32_t limit) {
  const std::vector<MachineInst>& insts = function_->insts;
  for (uint32_t position = first; position < limit; ++position) {
    encodeMovesBefore(position);
    const MachineInst& inst = insts[position];
    switch (inst.op) {
      case Op::Block:
      case Op::Set:
      case Op::Get: break;
      case Op::If: position = encodeIf(position); break;
      case Op::Loop: bind(labelAt(position)); break;
      case Op::Break: jump(labelAt(inst.imm)); break;
      case Op::End:
        if (insts[inst.imm].op != Op::Loop) {
          bind(labelAt(inst.imm));
        } else if (cancel_ == nullptr || (insts[inst.imm].flags & kBounded) != 0) {
          jump(labelAt(inst.imm));
        } else {
          jumpUnlessCancelled(labelAt(inst.imm));
          jump(exit_);
        }
        break;
      case Op::Barrier:
        suspendFiber(labelAt(position));
        bind(labelAt(position));
        break;
      default: encode(inst);
    }
  }
  encodeMovesBefore(limit);
}

/// Whether the instructions from `first` up to `limit` need no code, given that they need no moves.
bool Encoder::isEmpty(uint32_t first, uint32_t limit) const {
  const auto isSet = [](const MachineInst& inst) { return inst.op == Op::Set; };
  return std::all_of(function_->insts.begin() + first, function_->insts.begin() + limit, isSet);
}

/// Gives the position of the End.
uint32_t Encoder::encodeIf(uint32_t position) {
  const std::vector<MachineInst>& insts = function_->insts;
  const MachineInst& inst = insts[position];
  const auto middle = static_cast<uint32_t>(inst.imm);
  const auto end = static_cast<uint32_t>(insts[middle].imm);
  const auto hasMoves = [&](uint32_t first, uint32_t last) { return firstMove_[first] != firstMove_[last + 1]; };
  const bool thenLeaves = insts[middle - 1].op == Op::Break;
  const bool thenOnlyLeaves = thenLeaves && isEmpty(position + 1, middle - 1);

  if (thenOnlyLeaves && !hasMoves(position + 1, middle)) {
    jumpIf(inst, true, labelAt(insts[middle - 1].imm));
    encodeRange(middle + 1, end);
    return end;
  }
  const Label join = newLabel();
  const auto encodeAside = [&](bool outcome, uint32_t first, uint32_t limit, bool returns) {
    const Label aside = newLabel();
    jumpIf(inst, outcome, aside);
    later([=, this] {
      bind(aside);
      encodeRange(first, limit);
      if (returns) jump(join);
    });
  };
  if (thenOnlyLeaves || (inst.flags & kCold) != 0) {
    encodeAside(true, position + 1, middle, !thenLeaves);
    encodeRange(middle + 1, end);
  } else if (isEmpty(middle + 1, end)) {
    if (hasMoves(middle + 1, end)) {
      encodeAside(false, middle + 1, end, true);
    } else {
      jumpIf(inst, false, join);
    }
    encodeRange(position + 1, middle);
  } else {
    jumpIf(inst, false, labelAt(middle));
    encodeRange(position + 1, middle);
    if (!thenLeaves) jump(join);
    bind(labelAt(middle));
    encodeRange(middle + 1, end);
  }
  bind(join);
  return end;
}

}  // namespace pumice::backend
