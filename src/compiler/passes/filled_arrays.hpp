// Finds the Arrays that are filled once and then only read, so that a pass can read their contents from elsewhere.
#pragma once

#include <map>
#include <vector>

#include "compiler/ir/function.hpp"

namespace pumice::passes {

struct FilledArray {
  /// By slot, the value that every load of the Array finds there. Each is in scope at each load.
  std::vector<ir::Value> contents;
  std::vector<ir::Value> loads;
};

/// By the value of the Array. `function` is in SSA form.
std::map<ir::Value, FilledArray> findFilledArrays(const ir::Function& function);

}  // namespace pumice::passes
