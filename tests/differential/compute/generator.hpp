// Generates a random compute program: its shader, its resources, and a model of it that runs on the host.
#pragma once

#include "compute/memory.hpp"
#include "dice.hpp"

namespace differential::compute {

/// The invocations of one workgroup that reach a statement, in order.
using Lanes = std::vector<Invocation*>;

/// The host runs each statement for a whole workgroup before the next, so a barrier has nothing to do there.
struct Statement {
  std::string glsl;  ///< Whole lines, not yet indented.
  std::function<void(const Lanes&)> run;
};

enum class Launch : uint8_t {
  Direct,
  Indirect,
  InTwoHalves,  ///< With vkCmdDispatchBase.
};

/// A place between two statements, where a fault could be planted, and who came by there when the host last ran it.
struct Spot {
  uint32_t passes = 0;
  std::optional<uint32_t> oneOfSeveral;  ///< The local index of an invocation that came together with another.
};

struct Program {
  Grid grid;
  Launch launch = Launch::Direct;
  bool isRobust = false;
  bool isOptimised = false;  ///< By SPIRV-Tools, before the driver sees it.
  PushConstants push;
  uint32_t specialized = 0;  ///< The value of the one specialization constant.
  std::vector<Region> regions;
  uint32_t bindings = 0;
  uint32_t variables = 0;
  bool usesSubgroups = false;
  std::string functions;
  Statement main;
  std::shared_ptr<std::vector<Spot>> spots;  ///< Null unless a fault is to be planted.
};

struct Variable {
  const Type* type = &kUint;
  uint32_t number = 0;
  bool isUniform = false;  ///< Such a variable is never assigned to again.
  uint32_t limit = 0;      ///< Of a loop's counter, which is not assigned to either.

  std::string name() const { return fmt::format("v{}", number); }
  Expression read() const;
};

/// Whether an expression must be the same throughout a workgroup.
enum class Spread : uint8_t { Varying, Uniform };

/// What a statement may do where it stands.
struct Scope {
  std::vector<Variable> variables;
  uint32_t depth = 0;
  uint32_t iterations = 1;  ///< At most, of all the loops around it.
  /// The whole workgroup gets here or none of it, as a barrier needs. So it may only leave as a whole, too.
  bool isTogether = false;
  bool mayUseSubgroups = true;
  /// The phases that the code after the loop and after the function expects. Without one, it may not be left.
  std::optional<uint32_t> phaseAfterLoop;
  std::optional<uint32_t> phaseAfterReturn;
  std::optional<Variable> returned;  ///< Where the host keeps the function's result. Main has none.
};

struct Generator {
  Dice& dice;
  Program program;
  Scope scope;
  uint32_t phase = 0;  ///< Names the regions' present rules of sharing.
  uint32_t phases = 0;
  uint32_t expressionDepth = 0;

  Variable newVariable(const Type& type) { return {&type, program.variables++}; }
};

Program generateProgram(Dice& dice, bool hasSpots = false);

// faults.cpp
struct Fault {
  std::string kind;  ///< As PUMICE_CHECK spells it.
  std::string main;  ///< These take the place of the program's.
  std::string functions;
};
/// It ends the faulty line.
inline constexpr std::string_view kFaultComment = "// The fault";
/// A line that marks a spot, and notes who reaches it.
Statement makeSpot(Generator& g);
/// Plants one at a spot that the host has just reached. A fault of a descriptor uses the binding after the program's.
Fault plantFault(const Program& program, uint32_t seed);

// values.cpp
Expression makeValue(Generator& g, const Type& type, Spread spread = Spread::Varying);
Expression makeCondition(Generator& g, Spread spread);
/// An id, a loop's counter or a constant.
Bounded makeId(Generator& g, Spread spread);

// regions.cpp
/// The first region takes the values of main's variables, and nothing else touches it.
void addResultRegion(Generator& g);
void addRegion(Generator& g);
Sharing makeSharing(Generator& g, const Region& region);
const Atomic& pickAtomic(Dice& dice);

// accesses.cpp
Location ownSlot(const Generator& g, const Region& region, const Expression& slot);
Statement store(const Region& region, const Location& at, Expression value);
std::optional<Expression> makeLoad(Generator& g, const Type& type, Spread spread);
std::optional<Statement> makeStore(Generator& g);
std::optional<Statement> makeAtomic(Generator& g);
std::optional<Statement> makeNeighbourLoads(Generator& g);

// subgroups.cpp
std::optional<Statement> makeSubgroupOperation(Generator& g);

// statements.cpp
Statement sequence(std::vector<Statement> statements);
/// A new variable in the present scope.
Statement declare(Generator& g, const Variable& variable, Expression value);
Statement makeDeclaration(Generator& g);
/// Between `least` and `most` statements in the present scope.
Statement makeStatements(Generator& g, uint32_t least, uint32_t most);

}  // namespace differential::compute
