#include "compiler/spirv/dead_variables.hpp"

#include "compiler/spirv/image_op.hpp"
#include "compiler/spirv/ray_stages.hpp"
#include "compiler/spirv/stage_io.hpp"

namespace pumice::spirv {
namespace {

using ir::Op;

Instruction variableDefinition(const ModuleIndex& module, Id id) {
  if (module.info(id).kind != IdKind::Variable) fail("%", id, " is in an interface, but is not a global variable");
  return module.definition(id);
}

bool isStageVariable(Instruction variable) {
  return variable[3] == spv::StorageClassInput || variable[3] == spv::StorageClassOutput || isPayload(variable[3]);
}

/// An output may be initialised or captured, and the initialiser of a workgroup block zeroes the blocks that alias it.
bool mattersUnnamed(Context& c, Instruction variable) {
  const bool isInitialised = variable.size() > 4;
  if (variable[3] == spv::StorageClassOutput) return isInitialised || c.capturesOutputs;
  return variable[3] == spv::StorageClassWorkgroup && isInitialised &&
         c.module.isDecorated(pointeeOf(c, c.type(variable[1])).innermost().id(), spv::DecorationBlock);
}

size_t bytesSoFar(const Context& c) {
  const ir::Function& function = c.b.function();
  return c.scratch.used() + function.insts.size() * sizeof(ir::Inst) + function.operands.size() * sizeof(ir::Value);
}

/// Gives each use of a descriptor the index that `renumber` returns for it.
void forEachDescriptorUse(Shader& shader, FunctionRef<uint16_t(uint16_t)> renumber) {
  for (ir::Inst& inst : shader.function.insts) {
    if (inst.op == Op::Buffer) {
      inst.imm = renumber(static_cast<uint16_t>(inst.imm));
    } else if (inst.op == Op::ImageRead || inst.op == Op::ImageWrite) {
      ImageOp op = ImageOp::decode(inst.imm);
      op.image = renumber(op.image);
      op.sampler = renumber(op.sampler);
      inst.imm = op.encode();
    } else if (inst.op == Op::Check) {
      CheckOp op = CheckOp::decode(inst.imm);
      if (takesDescriptor(shader.checks.sites[op.site].role)) op.descriptor = renumber(op.descriptor);
      inst.imm = op.encode();
    }
  }
}

std::string displayName(const ModuleIndex& module, Id id) {
  if (const std::string_view name = module.nameOf(id); !name.empty()) return std::string(name);
  if (const auto builtIn = module.decoration(id, spv::DecorationBuiltIn)) return nameOfBuiltIn(*builtIn);
  const Instruction pointer = module.definition(module.definition(id)[1]);
  const std::string_view block = pointer.op() == spv::OpTypePointer ? module.nameOf(pointer[3]) : "";
  return block.empty() ? concat("%", id) : std::string(block);
}

}  // namespace

void declareLiveVariables(Context& c, const Usage& usage) {
  const size_t before = bytesSoFar(c);
  const bool keepsAll = c.settings.debug(Debug::NoDeadVariables);
  for (const Id id : c.entry.interface) {
    const Instruction variable = variableDefinition(c.module, id);
    if (keepsAll || mattersUnnamed(c, variable)) c.item(id);
  }
  // Without the work list, `usage` also holds the inputs and outputs of other entry points.
  const bool namesOthers = keepsAll || c.settings.debug(Debug::NoUsedFunctions);
  for (const Id id : keepsAll ? c.module.variables() : usage.variables) {
    const Instruction variable = c.module.definition(id);
    const bool isListed =
        !namesOthers || std::find(c.entry.interface.begin(), c.entry.interface.end(), id) != c.entry.interface.end();
    const bool isShared = variable[3] == spv::StorageClassWorkgroup;
    if (isListed || (!isStageVariable(variable) && !isShared)) c.item(id);
  }
  for (Variable* variable : c.variables) variable->isAccessed |= keepsAll;
  c.shader.statistics.variableBytes = static_cast<uint32_t>(bytesSoFar(c) - before);
}

void removeUnwrittenOutputs(const Context& c, ir::Function& function) {
  SlotSet written;
  for (const Variable* variable : c.variables) {
    for (const IoScalar& io : variable->io) {
      for (uint32_t word = 0; io.isWritten && io.slot != kNone && word < io.words(); ++word)
        written.set(io.slot + word);
    }
  }
  for (ir::Inst& inst : function.insts) {
    if (inst.op == Op::Output && !written[inst.imm]) inst = {};
  }
}

void removeUnusedDescriptors(Shader& shader) {
  std::vector<Descriptor> used;
  std::vector<uint32_t> newIndex(shader.descriptors.size(), kNone);
  forEachDescriptorUse(shader, [&](uint16_t old) {
    if (newIndex[old] == kNone) {
      newIndex[old] = static_cast<uint32_t>(used.size());
      used.push_back(shader.descriptors[old]);
    }
    return static_cast<uint16_t>(newIndex[old]);
  });
  shader.descriptors = std::move(used);
}

std::vector<VariableReport> reportVariables(const Context& c) {
  const auto listed = c.module.entryPoints().size() == 1 ? c.module.variables() : c.entry.interface;
  std::vector<std::pair<Id, bool>> variables;
  for (const Id id : listed) variables.emplace_back(id, false);
  for (const Variable* variable : c.variables) {
    const auto isWritten = [](const IoScalar& io) { return io.isWritten; };
    variables.emplace_back(variable->id,
                           variable->isAccessed || std::any_of(variable->io.begin(), variable->io.end(), isWritten));
  }
  std::sort(variables.begin(), variables.end());
  std::vector<VariableReport> report;
  report.reserve(listed.size());
  for (size_t i = 0; i < variables.size(); ++i) {
    const Id id = variables[i].first;
    if (i + 1 < variables.size() && variables[i + 1].first == id) continue;
    report.push_back({displayName(c.module, id), nameOfStorageClass(c.module.definition(id)[3]), variables[i].second});
  }
  return report;
}

}  // namespace pumice::spirv
