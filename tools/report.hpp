// What is said of one entry, by `list`, `show`, `diff` and `compile`.
#pragma once

#include "commands.hpp"
#include "compiler/cache/entry.hpp"
#include "output.hpp"
#include "store.hpp"

namespace pumice::tool {

Json summaryReport(const cache::Summary& summary, uint64_t bytes);
/// Null for an entry of a saved file.
Json lastUseOf(const Item& item);
/// Adds the program and the pipeline, which are null if they are not known.
void addProvenance(Json& report, const cache::Provenance& provenance);
/// Starts as the summary does.
Json entryReport(const cache::Entry& entry, const ViewOptions& view);

/// As Store::load, but its Error names the entry.
cache::Entry loadNamed(const Store& store, const Item& item);

/// Prints a graph in Graphviz's language, or for JSON an object that holds it.
void printGraph(const std::string& graph, bool asJson);

}  // namespace pumice::tool
