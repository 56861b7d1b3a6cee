// How a kernel reaches the traversal, which is C++: it passes a vector's ray queries, and gets them back further on.
#pragma once

#include <span>

#include "compiler/spirv/ray_query.hpp"

namespace pumice::rast {

/// As spirv::RayQuery::proceed, in the active lanes, for a kernel that has no ResourceExpander.
ir::Bool proceed(ir::Builder& b, spirv::RayQuery& query);
/// What the Traverse intrinsic becomes.
ir::Value expandTraverse(ir::Builder& b, std::span<const ir::Value> args);

}  // namespace pumice::rast
