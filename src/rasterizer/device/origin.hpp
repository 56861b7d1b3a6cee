// Where a draw, a dispatch or a launch of rays comes from, in the application's own words: the name of its pipeline,
// its debug labels and its pass. Tools show these in what they report.
//
// The queue puts the Origin of each such command into its Bindings, so whatever can reach a descriptor can reach it:
//
//   if (const Origin* origin = bindings.origin) log(concat("it happened in ", origin->describe()));
//
// That pointer is null unless Settings::keepsNames(). Origins and names are never freed, so a tool may keep a pointer
// until the process ends, and equal ones have the same address. Everything here is safe for any number of threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/spirv/stage.hpp"
#include "util/activity.hpp"
#include "util/function_ref.hpp"
#include "util/hash.hpp"

namespace pumice::rast {

/// An application's text that has been through `keepName`. It is empty if there is none, and never null. It may hold
/// any bytes, so it must go through `printable` on its way to a terminal.
using Name = const char*;
inline constexpr char kNoName[] = "";

/// A copy of the text's first 256 bytes. After 65,536 different names, all further ones are "(too many names)".
Name keepName(std::string_view text);

/// A JSON string, with its quotes. `safe` has been through `printable`, and so has no control characters.
std::string quoteForJson(std::string_view safe);

struct Origin;

struct ShaderName {
  /// Null if no command has used that shader.
  static const ShaderName* find(Hash128 key);

  Hash128 key;  ///< In the shader cache.
  spirv::Stage stage;
  Name source;  ///< The file that the module names.
  Name entryPoint;
  const Origin* firstUse = nullptr;

  /// For people: "fragment shader 4fd7f8bca153 (blur.frag)". pumice-cache takes those digits for a key.
  std::string describe() const;
  /// The same without the brackets.
  std::string describeBriefly() const;
};

struct Origin : Subject {
  struct Key {
    Name pipeline = kNoName;
    Name label = kNoName;
    Name pass = kNoName;
    uint64_t shaders = 0;  ///< A hash of their keys.

    bool operator==(const Key&) const = default;
  };

  /// The one that has this key. `listShaders` is called only if it is new. After 65,536 origins, new ones lose their
  /// label and their pass, as a program may put the number of the frame into those.
  static const Origin& of(const Key& key, FunctionRef<std::vector<ShaderName>()> listShaders);
  /// All that there are.
  static std::vector<const Origin*> all();

  /// For people, and safe to print: `pipeline "Blur", label "Frame / Post"`. Empty if it has neither.
  std::string describe() const;

  Name pipeline;  ///< Its own name, or else those of its modules or shader objects, with " + " between.
  Name label;     ///< The open labels of the queue and its command buffers, outermost first, with " / " between.
  Name pass;      ///< As "1280x720 pass", with the name of the render pass or of an attachment after it.
  std::vector<const ShaderName*> shaders;  ///< By stage, and then by key. None for work such as a copy.

  // What a profile counts.
  mutable std::atomic<uint64_t> calls = 0;
  mutable std::vector<std::atomic<uint64_t>> invocations;  ///< Parallel to `shaders`.
  /// Of an origin without shaders: the area of the passes that drew under its label, and which did so last.
  mutable std::atomic<uint64_t> pixels = 0;
  mutable std::atomic<uint64_t> lastPass = 0;
};

/// The same, but null unless a tool looks at the threads' activities. For a TraceSpan or a SubjectScope.
inline const Origin* ifWatched(const Origin* origin) { return Activity::isWatched() ? origin : nullptr; }

void addInvocations(spirv::Stage stage, uint64_t count, Hash128 key);

/// Counts for a shader of the origin that is this thread's subject. Only a ray pipeline needs the key to tell which.
inline void countInvocations(spirv::Stage stage, uint64_t count, Hash128 key = {}) {
  if (Activity::isWatched()) [[unlikely]]
    addInvocations(stage, count, key);
}

}  // namespace pumice::rast
