#include "compiler/spirv/module_index.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "compiler/spirv/capabilities.hpp"
#include "compiler/spirv/limits.hpp"

namespace pumice::spirv {
namespace {

bool isReturn(spv::Op op) { return op == spv::OpReturn || op == spv::OpReturnValue; }

bool isTerminator(spv::Op op) {
  return isReturn(op) || op == spv::OpBranch || op == spv::OpBranchConditional || op == spv::OpSwitch ||
         op == spv::OpKill || op == spv::OpTerminateInvocation || op == spv::OpUnreachable ||
         op == spv::OpEmitMeshTasksEXT || op == spv::OpIgnoreIntersectionKHR || op == spv::OpTerminateRayKHR;
}

bool comesBefore(const EntryPoint& a, const EntryPoint& b) {
  return std::tie(a.name, a.model) < std::tie(b.name, b.model);
}

}  // namespace

/// The one pass that fills a ModuleIndex.
class Indexer {
 public:
  explicit Indexer(ModuleIndex& index) : index_(index) {}

  void run() {
    const uint32_t* end = index_.words_.data() + index_.words_.size();
    try {
      for (current_ = Instruction(index_.words_.data() + kHeaderWords); current_.data() != end;
           current_ = current_.next()) {
        if (current_.size() == 0) fail("its word count is zero");
        if (current_.size() > end - current_.data()) fail("the module is cut off");
        inFunction_ ? addToFunction(current_) : addToModule(current_);
      }
    } catch (const Error& error) {
      index_.failAt(current_, error);
    }
    checkNothingIsMissing();
    std::sort(index_.entryPoints_.begin(), index_.entryPoints_.end(), comesBefore);
  }

 private:
  void checkNothingIsMissing() const {
    constexpr std::string_view kCutOff = "the SPIR-V module is cut off: ";
    if (inFunction_) fail(kCutOff, "its last function has no end");
    if (index_.entryPoints_.empty()) fail(kCutOff, "it has no entry point");
    const auto requireDefined = [&](Id id) {
      if (id >= index_.ids_.size() || index_.ids_[id].definition == 0)
        fail(kCutOff, "the function %", id, " is missing");
    };
    for (const EntryPoint& entry : index_.entryPoints_) requireDefined(entry.function);
    for (const Id id : index_.references_) requireDefined(id);
  }

  IdInfo& infoOf(Id id) {
    if (id == 0 || id >= index_.ids_.size()) fail("%", id, " lies outside the module's bound");
    return index_.ids_[id];
  }

  void define(Id id, IdKind kind, size_t index) {
    IdInfo& info = infoOf(id);
    if (info.definition != 0) fail("%", id, " is defined twice");
    info.definition = static_cast<uint32_t>(current_.data() - index_.words_.data());
    info.kind = kind;
    info.index = static_cast<uint32_t>(index);
    if (inFunction_) info.function = static_cast<uint32_t>(index_.functions_.size() - 1);
  }

  void addAnnotation(Id target, Annotation annotation) {
    if (index_.annotations_.size() > 4 * index_.words_.size()) fail("decoration groups expand too far");
    IdInfo& info = infoOf(target);
    if (annotation.decoration == spv::DecorationNoContraction) info.flags |= kNoContraction;
    if (annotation.decoration == spv::DecorationFPFastMathMode) info.flags |= kHasFastMathMode;
    if (annotation.decoration == spv::DecorationBuiltIn) {
      if (annotation.operand() == spv::BuiltInWorkgroupSize) index_.workgroupSize_ = target;
      index_.seesSubgroups_ |=
          std::string_view(nameOfBuiltIn(annotation.operand())).find("Subgroup") != std::string_view::npos;
    }
    annotation.next = std::exchange(info.firstAnnotation, static_cast<uint32_t>(index_.annotations_.size()));
    index_.annotations_.push_back(annotation);
  }

  void applyGroup(Instruction inst, uint32_t step) {
    for (uint32_t word = 2; word < inst.size(); word += step) {
      for (uint32_t at = infoOf(inst[1]).firstAnnotation; at != kNone; at = index_.annotations_[at].next) {
        Annotation annotation = index_.annotations_[at];
        if (step == 2) annotation.member = inst[word + 1];
        if (annotation.decoration != Annotation::kName) addAnnotation(inst[word], annotation);
      }
    }
  }

  static IdKind kindOfSet(std::string_view name) {
    if (name == "GLSL.std.450") return IdKind::GlslSet;
    if (name == "NonSemantic.Shader.DebugInfo.100") return IdKind::DebugSet;
    return name.starts_with("NonSemantic.") || name.ends_with("DebugInfo.100") ? IdKind::IgnoredSet : IdKind::Other;
  }

  void addToModule(Instruction inst) {
    switch (inst.op()) {
      case spv::OpName: inst.string(2); return addAnnotation(inst[1], {Annotation::kName, kNone, inst, 2});
      case spv::OpExtension: inst.string(1); return index_.declarations_.push_back(inst);
      case spv::OpCapability: inst[1]; return index_.declarations_.push_back(inst);
      // Every line names its file by one of these.
      case spv::OpString: index_.hasLines_ = true; break;
      case spv::OpSource:
        if (!index_.source_) index_.source_ = inst;
        return;
      case spv::OpDecorate:
        if (inst[2] == spv::DecorationSpecId) index_.specIds_.push_back(inst);
        [[fallthrough]];
      case spv::OpDecorateId: return addAnnotation(inst[1], {inst[2], kNone, inst, 3});
      case spv::OpMemberDecorate: return addAnnotation(inst[1], {inst[3], inst[2], inst, 4});
      case spv::OpGroupDecorate: return applyGroup(inst, 1);
      case spv::OpGroupMemberDecorate: return applyGroup(inst, 2);
      case spv::OpExecutionMode:
      case spv::OpExecutionModeId: return addAnnotation(inst[1], {Annotation::kExecutionMode, kNone, inst, 2});
      case spv::OpExtInstImport: return define(inst[1], kindOfSet(inst.string(2)), 0);
      case spv::OpEntryPoint: {
        const std::string_view name = inst.string(3);
        return index_.entryPoints_.push_back({name, inst[1], inst[2], inst.from(4 + name.size() / 4)});
      }
      case spv::OpVariable:
        index_.variables_.push_back(inst[2]);
        return define(inst[2], IdKind::Variable, index_.globalCount_++);
      case spv::OpFunction:
        define(inst[2], IdKind::Function, index_.functions_.size());
        index_.functions_.push_back({inst, static_cast<uint32_t>(index_.blocks_.size())});
        inFunction_ = true;
        return;
      default: break;
    }
    const OpGrammar& grammar = inst.grammar();
    if (!grammar.hasResult) return;
    index_.seesSubgroups_ |= inst.op() == spv::OpTypeCooperativeMatrixKHR;
    if (grammar.family == Family::Type) return define(inst[1], IdKind::Type, index_.typeCount_++);
    if (grammar.family == Family::Constant || inst.op() == spv::OpUndef) {
      return define(inst[2], IdKind::Constant, index_.globalCount_++);
    }
    define(inst[grammar.firstOperand() - 1], IdKind::Other, 0);
  }

  void addToFunction(Instruction inst) {
    FunctionInfo& function = index_.functions_.back();
    const spv::Op op = inst.op();
    if (op == spv::OpLabel || op == spv::OpFunctionEnd) {
      if (inBlock_) fail("the block before it has no terminator");
      if (op == spv::OpFunctionEnd) return endFunction(function);
      define(inst[1], IdKind::Label, function.blockCount++);
      index_.blocks_.push_back({inst[1], inst.next(), {}, {}, static_cast<uint32_t>(index_.references_.size())});
      inBlock_ = true;
      return;
    }
    const OpGrammar& grammar = inst.grammar();
    if (grammar.hasResult) define(inst[grammar.firstOperand() - 1], IdKind::Local, function.localCount++);
    index_.seesSubgroups_ |= grammar.family == Family::Subgroup;
    if (inBlock_) return addToBlock(inst, index_.blocks_.back());
    if (op != spv::OpFunctionParameter && op != spv::OpLine && op != spv::OpNoLine && !inst.isExtended()) {
      fail("it stands outside a block");
    }
  }

  void addToBlock(Instruction inst, Block& block) {
    const spv::Op op = inst.op();
    if (inst.isExtended()) {
      if (!isNonSemantic(infoOf(inst[3]).kind)) addReferences(inst.from(5));
    } else {
      addReferences(op == spv::OpVariable ? inst.from(4) : inst.leadingIds());
    }
    if (op == spv::OpFunctionCall) index_.references_.push_back(inst[3]);
    if (op == spv::OpPhi) block.hasPhis = true;
    if (op == spv::OpSelectionMerge || op == spv::OpLoopMerge) block.merge = inst;
    if (isTerminator(op)) {
      block.terminator = inst;
      block.endReference = static_cast<uint32_t>(index_.references_.size());
      inBlock_ = false;
    }
  }

  void addReferences(std::span<const Id> operands) {
    for (const Id id : operands) {
      if (infoOf(id).kind == IdKind::Variable) index_.references_.push_back(id);
    }
  }

  void endFunction(FunctionInfo& function) {
    inFunction_ = false;
    const Instruction end = current_;
    const auto number = static_cast<uint32_t>(index_.functions_.size() - 1);
    const std::span blocks = std::span(index_.blocks_).subspan(function.firstBlock);
    uint32_t returns = 0;
    for (const Block& block : blocks) {
      if (block.merge) {
        current_ = block.merge;
        index_.blockIndex(block.merge[1], number);
      }
      current_ = block.terminator;
      returns += isReturn(block.terminator.op()) ? 1 : 0;
      index_.forEachSuccessor(block, [&](Id label) { ++blocks[index_.blockIndex(label, number)].predecessors; });
    }
    function.returnsEarly = returns != 1 || !isReturn(lastOutermostBlock(blocks).terminator.op());
    current_ = end;
  }

  const Block& lastOutermostBlock(std::span<const Block> blocks) {
    const Block* block = blocks.data();
    for (size_t step = 0; step < blocks.size() && (block->merge || block->terminator.op() == spv::OpBranch); ++step) {
      block = &blocks[infoOf(block->merge ? block->merge[1] : block->terminator[1]).index];
    }
    return *block;
  }

  ModuleIndex& index_;
  Instruction current_;
  bool inFunction_ = false;
  bool inBlock_ = false;
};

ModuleIndex::ModuleIndex(std::vector<uint32_t> words) : words_(std::move(words)) {
  if (words_.size() <= kHeaderWords) fail("the SPIR-V module is cut off in its header");
  const uint32_t major = words_[1] >> 16 & 0xff;
  const uint32_t minor = words_[1] >> 8 & 0xff;
  if (major != 1 || minor > 6) fail("SPIR-V ", major, ".", minor, " is not supported: 1.0 to 1.6 are");
  if (words_[3] > kMaxIdBound) fail("the SPIR-V module's id bound, ", words_[3], ", is above ", kMaxIdBound);
  ids_.resize(words_[3]);
  Indexer(*this).run();
}

const Annotation* ModuleIndex::findAnnotation(Id id, uint32_t decoration) const {
  const Annotation* found = nullptr;
  forEachAnnotation(id, [&](const Annotation& annotation) {
    if (annotation.decoration == decoration && annotation.member == kNone) found = &annotation;
  });
  return found;
}

std::optional<uint32_t> ModuleIndex::decoration(Id id, spv::Decoration decoration) const {
  const Annotation* annotation = findAnnotation(id, decoration);
  return annotation != nullptr ? std::optional(annotation->operand()) : std::nullopt;
}

std::string_view ModuleIndex::nameOf(Id id) const {
  const Annotation* annotation = findAnnotation(id, Annotation::kName);
  return annotation != nullptr ? annotation->instruction.string(annotation->firstOperand) : std::string_view();
}

const EntryPoint* ModuleIndex::findEntryPoint(std::string_view name, uint32_t model) const {
  const EntryPoint key{name, model};
  const auto found = std::lower_bound(entryPoints_.begin(), entryPoints_.end(), key, comesBefore);
  return found != entryPoints_.end() && !comesBefore(key, *found) ? &*found : nullptr;
}

uint32_t ModuleIndex::functionIndex(Id id) const {
  const IdInfo& found = info(id);
  if (found.kind != IdKind::Function || functions_[found.index].blockCount == 0) {
    fail("%", id, " is not a function with a body");
  }
  return found.index;
}

uint32_t ModuleIndex::blockIndex(Id label, uint32_t function) const {
  const IdInfo& found = info(label);
  if (found.kind != IdKind::Label || found.function != function) fail("%", label, " is not a block of this function");
  return found.index;
}

uint32_t ModuleIndex::literalWords(Instruction terminator) const {
  const Instruction type = definition(definition(terminator[1])[1]);
  if (type.op() != spv::OpTypeInt) fail("the selector is not an integer");
  return type[2] == 64 ? 2 : 1;
}

void ModuleIndex::failAt(Instruction instruction, const Error& error) const {
  const std::string start = "SPIR-V: " + describeMissingCapabilities(declarations_);
  if (!instruction) fail(start, error.what());
  fail(start, instruction.grammar().name, " at word ", instruction.data() - words_.data(), ": ", error.what());
}

}  // namespace pumice::spirv
