// Greedy search. Each node, from the root down, is offered simpler stand-ins, and the first that still fails is kept.
// A candidate must cost less than the best so far, so the search ends.
#include "shrink.hpp"

#include <set>
#include <utility>

namespace differential {
namespace {

/// Nodes count first, then the sum of the values.
std::pair<uint64_t, uint64_t> costOf(const Choices& node) {
  std::pair<uint64_t, uint64_t> cost{1, 0};
  for (const uint32_t value : node.values) cost.second += value;
  for (const Choices& part : node.parts) {
    const auto [nodes, sum] = costOf(part);
    cost = {cost.first + nodes, cost.second + sum};
  }
  return cost;
}

/// The node and all below it, parents first.
template <class Node>
void flatten(Node& node, std::vector<Node*>& nodes) {
  nodes.push_back(&node);
  for (Node& part : node.parts) flatten(part, nodes);
}

/// The nearest nodes below `node` that are of this kind, and that are lists or are not.
void findBelow(const Choices& node, std::string_view kind, bool isList, std::vector<const Choices*>& found) {
  for (const Choices& part : node.parts) {
    if (part.kind == kind && part.isList == isList) {
      found.push_back(&part);
    } else {
      findBelow(part, kind, isList, found);
    }
  }
}

std::vector<Choices> withFewerParts(const Choices& node) {
  std::vector<Choices> edits = {{}};
  if (!node.isList) {
    // An operand in place of its expression, or an inner statement in place of an `if`.
    std::vector<const Choices*> inner;
    findBelow(node, node.kind, false, inner);
    for (const Choices* standIn : inner) edits.push_back(*standIn);
    if (!node.parts.empty()) edits.push_back({.values = node.values});
    return edits;
  }
  for (size_t index = node.parts.size(); index-- > 0;) {
    // A list without one element, and then with the element's own body in its place.
    const Choices nothing;
    std::vector<const Choices*> bodies = {&nothing};
    findBelow(node.parts[index], node.kind, true, bodies);
    for (const Choices* body : bodies) {
      std::vector<Choices>& parts = edits.emplace_back(node).parts;
      parts.insert(parts.erase(parts.begin() + index), body->parts.begin(), body->parts.end());
    }
  }
  return edits;
}

std::vector<Choices> withLowerValues(const Choices& node) {
  constexpr uint32_t kLargestToCountDown = 32;
  std::vector<Choices> edits;
  for (size_t index = 0; index < node.values.size(); ++index) {
    const uint32_t value = node.values[index];
    for (const uint32_t lower : {0U, 1U, value >> 8, value / 2, value <= kLargestToCountDown ? value - 1 : value}) {
      if (lower < value) edits.emplace_back(node).values[index] = lower;
    }
  }
  return edits;
}

class Search {
 public:
  Search(const Choices& failing, const std::function<void(Dice&)>& generate,
         const std::function<bool(const Choices&)>& fails, uint32_t attempts)
      : generate_(generate), fails_(fails), attempts_(attempts), best_(played(failing)) {}

  Choices run() {
    for (bool changed = true; changed;) {
      changed = sweep(withFewerParts);
      changed |= sweep(withLowerValues);
    }
    return best_;
  }

 private:
  /// What the generator really takes from `script`: values in range, kinds filled in, and nothing unused.
  Choices played(const Choices& script) const {
    Dice dice(script);
    generate_(dice);
    return dice.taken();
  }

  bool sweep(std::vector<Choices> (*editsOf)(const Choices&)) {
    bool changed = false;
    for (size_t index = 0; tried_.size() < attempts_;) {
      std::vector<const Choices*> nodes;
      flatten(std::as_const(best_), nodes);
      if (index >= nodes.size()) break;
      if (keepFirstThatFails(index, editsOf(*nodes[index]))) {
        changed = true;
      } else {
        ++index;
      }
    }
    return changed;
  }

  bool keepFirstThatFails(size_t index, const std::vector<Choices>& edits) {
    for (const Choices& edit : edits) {
      Choices script = best_;
      std::vector<Choices*> nodes;
      flatten(script, nodes);
      *nodes[index] = edit;
      Choices candidate = played(script);
      if (tried_.size() >= attempts_ || costOf(candidate) >= costOf(best_)) continue;
      if (tried_.insert(candidate.text()).second && fails_(candidate)) {
        best_ = std::move(candidate);
        return true;
      }
    }
    return false;
  }

  const std::function<void(Dice&)>& generate_;
  const std::function<bool(const Choices&)>& fails_;
  uint32_t attempts_;
  Choices best_;
  std::set<std::string> tried_;
};

}  // namespace

Choices shrink(const Choices& failing, const std::function<void(Dice&)>& generate,
               const std::function<bool(const Choices&)>& fails, uint32_t attempts) {
  return Search(failing, generate, fails, attempts).run();
}

}  // namespace differential
