// pumice-cache: shows what the driver made of each shader. This file is its command line.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "commands.hpp"
#include "compiler/spirv/shader.hpp"
#include "util/text.hpp"

namespace pumice::tool {
namespace {

/// Turns a stage into its usual name. glslang's and glslc's names and Vulkan's long ones are taken too.
CLI::Validator asStage() {
  std::vector<std::string> names;
  names.reserve(spirv::kStages.size());
  for (const spirv::StageInfo& row : spirv::kStages) names.emplace_back(row.name);
  CLI::Validator stage = CLI::IsMember(names);
  const auto convert = [stage](std::string& text) {
    for (const spirv::StageInfo& row : spirv::kStages) {
      if (isWord(text, row.name) || isWord(text, row.suffix) || isAnyWord(text, row.otherNames)) text = row.name;
    }
    return stage(text);
  };
  return {convert, stage.get_description()};
}

struct Arguments {
  CommonOptions common;
  ListOptions list;
  ViewOptions view;
  PruneOptions prune;
  CompileOptions compile;
  std::string key;
  std::string otherKey;
  int status = kAllWell;
};

/// Turns an argument into the number that `parse` reads from it.
CLI::Validator asNumber(std::optional<uint64_t> (*parse)(std::string_view), const char* expected) {
  const auto convert = [=](std::string& text) -> std::string {
    const std::optional<uint64_t> number = parse(text);
    if (!number) return "'" + text + "' is not " + expected;
    text = std::to_string(*number);
    return {};
  };
  return {convert, ""};
}

std::optional<uint64_t> parseSeconds(std::string_view text) {
  constexpr auto kUnits = std::to_array<Unit>({
      {"s sec second seconds", 1},
      {"m min minute minutes", 60},
      {"h hour hours", 3600},
      {"d day days", 86400},
      {"w week weeks", 604800},
  });
  // To some tools 1M is a month, and taking it for a minute would prune nearly everything.
  return trim(text).ends_with('M') ? std::nullopt : parseQuantity(text, kUnits);
}

/// The same sizes as PUMICE_CACHE_SIZE takes.
CLI::Validator asSize() { return asNumber(parseByteCount, "a size such as 500M"); }

CLI::Validator asSeconds() { return asNumber(parseSeconds, "an age in s, m, h, d or w, such as 30d"); }

void addView(CLI::App& command, ViewOptions& view) {
  auto* ir = command.add_flag("--ir", view.ir, "Add the optimised IR");
  auto* assembly = command.add_flag("--asm", view.assembly, "Add the machine code, with its spills");
  command.add_flag("--cfg", view.graph, "Print only the control flow, for Graphviz")->excludes(ir, assembly);
}

void addList(CLI::App& app, Arguments& a) {
  const std::map<std::string, SortBy> orders = {{"last-use", SortBy::LastUse},
                                                {"key", SortBy::Key},
                                                {"stage", SortBy::Stage},
                                                {"entry", SortBy::Entry},
                                                {"source", SortBy::Source},
                                                {"size", SortBy::Size},
                                                {"instructions", SortBy::Instructions},
                                                {"time", SortBy::Time}};
  auto* command = app.add_subcommand("list", "List the entries");
  command
      ->add_option_function<std::string>(
          "--sort", [&a, orders](const std::string& name) { a.list.sort = orders.at(name); },
          "The order; the newest or largest comes first")
      ->transform(CLI::IsMember(orders, CLI::ignore_case));
  command->add_flag("--reverse", a.list.reverse, "Turn the order round");
  command->add_option("--limit", a.list.limit, "Only the first N")
      ->type_name("N")
      ->check(CLI::Range(0, INT32_MAX).description(""));
  command->add_option("--stage", a.list.stage, "Only this stage")->transform(asStage());
  command->add_option("--entry", a.list.entryPoint, "Only entry points of this name")->type_name("NAME");
  command->add_option("--source", a.list.source, "Only source names that contain this");
  command->add_option("--program", a.list.program, "Only programs whose name contains this");
  command->add_option("--pipeline", a.list.pipeline, "Only pipelines whose name contains this");
  command->add_option("--min-size", a.list.minBytes, "Only entries this large, such as 20K")
      ->type_name("SIZE")
      ->transform(asSize());
  command->add_option("--used-within", a.list.usedWithinSeconds, "Only entries used this recently, such as 10m or 2d")
      ->type_name("AGE")
      ->transform(asSeconds());
  command->callback([&a] { a.status = list(a.common, a.list); });
}

void addInspection(CLI::App& app, Arguments& a) {
  auto* command = app.add_subcommand("show", "Describe one entry");
  command->add_option("key", a.key, "Its key, or any unique prefix")->required();
  addView(*command, a.view);
  command->callback([&a] { a.status = show(a.common, a.key, a.view); });

  command = app.add_subcommand("diff", "Compare two entries; exits with 1 if they differ");
  command->add_option("first", a.key, "A key, or any unique prefix")->required();
  command->add_option("second", a.otherKey, "Another")->required();
  command->callback([&a] { a.status = diff(a.common, a.key, a.otherKey); });

  app.add_subcommand("stats", "Sum up the cache")->callback([&a] { a.status = stats(a.common); });
  app.add_subcommand("verify", "Check every entry and name the damaged ones")->callback([&a] {
    a.status = verify(a.common);
  });
}

void addRemoval(CLI::App& app, Arguments& a) {
  auto* command = app.add_subcommand("prune", "Remove entries by age or size");
  auto* rules = command->add_option_group("What to remove");
  rules->add_option("--older-than", a.prune.olderThanSeconds, "Those last used longer ago, such as 30d")
      ->type_name("AGE")
      ->transform(asSeconds());
  rules->add_option("--max-size", a.prune.maxBytes, "The least recently used, down to a size such as 200M")
      ->type_name("SIZE")
      ->transform(asSize());
  rules->add_flag("--unusable", a.prune.unusable, "Damaged ones, and those of other builds");
  rules->require_option();
  command->callback([&a] { a.status = prune(a.common, a.prune); });

  app.add_subcommand("clear", "Remove every entry, and no other file")->callback([&a] {
    a.status = prune(a.common, {.maxBytes = 0});
  });
}

void addCompile(CLI::App& app, Arguments& a) {
  auto* command = app.add_subcommand("compile", "Describe a SPIR-V file, with no application and no cache");
  command->add_option("file", a.compile.file, "The SPIR-V binary")->required();
  command->add_option("--entry", a.compile.entryPoint, "The entry point, if there are several")->type_name("NAME");
  command->add_option("--stage", a.compile.stage, "Its stage, if several share the name")->transform(asStage());
  const auto isAssignment = [](const std::string& text) -> std::string {
    return text.find('=') == std::string::npos ? "'" + text + "' is not ID=VALUE" : "";
  };
  command->add_option("--spec", a.compile.specialization, "Set a specialization constant, by id or name; repeatable")
      ->type_name("ID=VALUE")
      ->allow_extra_args(false)
      ->check(isAssignment);
  command->add_flag("--robust", a.compile.robust, "Compile as for robustBufferAccess");
  addView(*command, a.view);
  command->add_flag("--passes", a.compile.passes, "Add the IR after each pass")->excludes("--cfg");
  command->callback([&a] { a.status = compile(a.common, a.compile, a.view); });
}

int run(int argc, char** argv) {
  Arguments a;
  CLI::App app("Shows what the Pumice Vulkan driver made of each shader.", "pumice-cache");
  app.set_version_flag("--version", "pumice-cache " PUMICE_VERSION);
  app.add_option("--cache", a.common.cache, "A cache folder, or a file saved from vkGetPipelineCacheData")
      ->type_name("PATH");
  app.add_flag("--json", a.common.json, "Print JSON");
  app.footer(
      "--cache and --json work with every command. Exit status: 0 if all is well, 1 on a finding or bad input,\n2 on "
      "wrong usage.");
  app.fallthrough();
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App*, const CLI::Error& error) {
    return "pumice-cache: " + printable(error.what()) + "\nTry 'pumice-cache --help'.\n";
  });
  addList(app, a);
  addInspection(app, a);
  addRemoval(app, a);
  addCompile(app, a);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kAllWell : kWrongUsage;
  }
  if (!app.get_subcommands().empty()) return a.status;
  std::fputs(app.help().c_str(), stderr);
  return kWrongUsage;
}

}  // namespace
}  // namespace pumice::tool

int main(int argc, char** argv) {
  try {
    const int status = pumice::tool::run(argc, argv);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    std::perror("pumice-cache: cannot write the output");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pumice-cache: %s\n", pumice::printable(error.what()).c_str());
  }
  return pumice::tool::kFinding;
}
