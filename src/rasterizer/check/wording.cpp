#include "rasterizer/check/wording.hpp"

#include "compiler/cache/key.hpp"
#include "rasterizer/device/origin.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice::rast {
namespace {

using spirv::Stage;

std::string textAt(const spirv::Shader& shader, spirv::Text text) { return printable(shader.checks.texts[text]); }

/// The front end chooses these numbers, in compiler/spirv/check/sites.cpp.
std::string describeInvocation(const spirv::Interface& shader, const std::array<uint32_t, 3>& id) {
  if (has(shader.stage, spirv::kHasWorkgroups)) {
    const auto& size = shader.workgroupSize;
    return concat("invocation ", describeNumbers({id[0] % size[0], id[1] % size[1], id[2] % size[2]}), " of workgroup ",
                  describeNumbers({id[0] / size[0], id[1] / size[1], id[2] / size[2]}));
  }
  switch (shader.stage) {
    case Stage::Vertex: return concat("vertex ", id[0], " of instance ", id[1]);
    case Stage::TessControl: return concat("invocation ", id[1], " of patch ", id[0]);
    case Stage::TessEvaluation: return concat("a vertex of patch ", id[0]);
    case Stage::Geometry: return concat("invocation ", id[1], " of primitive ", id[0]);
    case Stage::Fragment: return concat("the fragment at ", describeNumbers({id[0], id[1]}));
    default: return concat("launch id ", describeNumbers({id[0], id[1], id[2]}));
  }
}

std::string describeWitness(const spirv::Shader& shader, const Witness& witness) {
  const spirv::Place& place = witness.site->place;
  std::string text = place.source != 0 ? concat("\n    ", place.line, " | ", textAt(shader, place.source)) : "";
  text += concat("\n  ", describeInvocation(shader.interface, witness.invocation), ' ', witness.deed);
  if (place.callers != 0) {
    // A caller without a line reads "in main".
    const std::string callers = textAt(shader, place.callers);
    text += concat("\n  in ", textAt(shader, place.function), ", from ",
                   callers.substr(callers.starts_with("in ") ? 3 : 0));
  }
  return text;
}

std::string describeShader(const Finding& finding) {
  if (finding.origin != nullptr) {
    for (const ShaderName* name : finding.origin->shaders) {
      if (name->key == finding.shader.key) return name->describe();
    }
  }
  return ShaderName{finding.shader.key, finding.shader.interface.stage, kNoName, "main"}.describe();
}

class JsonObject {
 public:
  /// An empty value is left out.
  void add(const char* name, const std::string& json) {
    if (!json.empty()) text_ += concat(text_.empty() ? "" : ",", '"', name, "\":", json);
  }
  /// `safe` has been through `printable`.
  void addText(const char* name, std::string_view safe) {
    if (!safe.empty()) add(name, quoteForJson(safe));
  }
  void addNumbers(const char* name, const std::vector<int64_t>& numbers) {
    add(name, describeNumbers(numbers, "[", ",", "]"));
  }

  void addWitness(const spirv::Shader& shader, const Witness& witness) {
    const spirv::Place& place = witness.site->place;
    addText("file", textAt(shader, place.file));
    if (place.line != 0) add("line", concat(place.line));
    addText("function", textAt(shader, place.function));
    addText("instruction", textAt(shader, place.instruction));
    addText("source", textAt(shader, place.source));
    addText("variable", textAt(shader, witness.site->variable));
    addNumbers("index", witness.index);
    addNumbers("size", witness.size);
    addNumbers("invocation", {witness.invocation.begin(), witness.invocation.end()});
    addText("message", concat(describeInvocation(shader.interface, witness.invocation), ' ', witness.deed));
  }

  std::string finish() const { return concat('{', text_, '}'); }

 private:
  std::string text_;
};

}  // namespace

std::string describeNumbers(const std::vector<int64_t>& numbers, const char* open, const char* separator,
                            const char* close) {
  std::string text;
  for (const int64_t number : numbers) text += concat(text.empty() ? "" : separator, number);
  return numbers.size() > 1 ? concat(open, text, close) : text;
}

std::string describePlace(const spirv::Shader& shader, const spirv::Place& place) {
  if (place.line != 0) return concat(textAt(shader, place.file), ':', place.line);
  return concat(textAt(shader, place.function), place.instruction != 0 ? ", " : "", textAt(shader, place.instruction));
}

std::string describeAccess(const spirv::Shader& shader, const spirv::Site& site, const std::vector<int64_t>& index) {
  constexpr std::array kVerbs{"reads ", "writes ", "atomically reads ", "atomically updates ", "reads "};
  return concat(kVerbs.at(static_cast<size_t>(site.action)), textAt(shader, site.variable),
                index.empty() ? "" : concat('[', describeNumbers(index, "", ", ", ""), ']'));
}

std::string textOf(const Finding& finding) {
  const spirv::Shader& shader = finding.shader;
  std::string text = concat("check: ", nameOf(finding.kind), " at ", describePlace(shader, finding.witness.site->place),
                            describeWitness(shader, finding.witness));
  if (finding.other) {
    text += concat("\n  and nothing orders that with ", describePlace(shader, finding.other->site->place),
                   describeWitness(shader, *finding.other));
  }
  if (!finding.hint.empty()) text += concat("\n  ", finding.hint);
  const std::string origin = finding.origin != nullptr ? finding.origin->describe() : "";
  return concat(text, "\n  ", describeShader(finding), origin.empty() ? "" : ", ", origin);
}

std::string summaryOf(const Finding& finding) {
  const spirv::Site& site = *finding.witness.site;
  return concat(nameOf(finding.kind), ", ", describePlace(finding.shader, site.place),
                finding.other ? " and " + describePlace(finding.shader, finding.other->site->place) : "",
                site.variable != 0 ? ", " + textAt(finding.shader, site.variable) : "");
}

std::string jsonOf(const Finding& finding) {
  JsonObject object;
  object.addText("kind", nameOf(finding.kind));
  object.addWitness(finding.shader, finding.witness);
  if (finding.other) {
    JsonObject other;
    other.addWitness(finding.shader, *finding.other);
    object.add("other", other.finish());
  }
  object.addText("stage", nameOf(finding.shader.interface.stage));
  object.addText("shader", cache::toHex(finding.shader.key));
  if (finding.origin != nullptr) {
    object.addText("pipeline", printable(finding.origin->pipeline));
    object.addText("label", printable(finding.origin->label));
  }
  return object.finish();
}

}  // namespace pumice::rast
