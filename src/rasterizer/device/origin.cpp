#include "rasterizer/device/origin.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <tuple>
#include <unordered_map>

#include "compiler/cache/key.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace pumice::rast {
namespace {

constexpr size_t kMaxNameBytes = 256;
constexpr size_t kMaxNames = 1 << 16;
constexpr size_t kMaxOrigins = 1 << 16;
constexpr size_t kKeyDigits = 12;
constexpr char kTooMany[] = "(too many names)";

struct Registry {
  /// Never destroyed, as queues may still run while the process exits.
  static Registry& instance() {
    static auto* registry = new Registry;
    return *registry;
  }

  std::mutex mutex;
  std::set<std::string, std::less<>> names;
  std::map<Hash128, ShaderName> shaders;
  std::unordered_map<Origin::Key, std::unique_ptr<Origin>, ByteHash> origins;
};

auto orderOf(const ShaderName& shader) { return std::tuple(shader.stage, shader.key); }

std::string jsonMember(const char* name, std::string_view text) {
  return text.empty() ? "" : concat(",\"", name, "\":", quoteForJson(printable(text)));
}

/// A ray pipeline may have thousands of shaders, and each event repeats this.
std::string jsonOf(const Origin& origin, std::span<const ShaderName> shaders) {
  constexpr size_t kMaxListed = 8;
  std::string list;
  for (const ShaderName& shader : shaders.first(std::min(shaders.size(), kMaxListed)))
    list += concat(list.empty() ? "" : ", ", shader.describe());
  return jsonMember("label", origin.label) + jsonMember("pass", origin.pass) + jsonMember("pipeline", origin.pipeline) +
         jsonMember("shaders", shaders.size() > kMaxListed ? list + ", ..." : list);
}

}  // namespace

Name keepName(std::string_view text) {
  if (text.empty()) return kNoName;
  text = text.substr(0, kMaxNameBytes);
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  if (const auto found = registry.names.find(text); found != registry.names.end()) return found->c_str();
  return registry.names.size() < kMaxNames ? registry.names.emplace(text).first->c_str() : kTooMany;
}

std::string quoteForJson(std::string_view safe) {
  std::string json = "\"";
  for (const char c : safe) json += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return json + '"';
}

const ShaderName* ShaderName::find(Hash128 key) {
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.shaders.find(key);
  return found != registry.shaders.end() ? &found->second : nullptr;
}

std::string ShaderName::describe() const {
  std::string details = printable(source);
  if (std::string_view(entryPoint) != "main") details += concat(details.empty() ? "" : ", ", printable(entryPoint));
  return describeBriefly() + (details.empty() ? "" : concat(" (", details, ')'));
}

std::string ShaderName::describeBriefly() const {
  return concat(nameOf(stage), " shader ", cache::toHex(key).substr(0, kKeyDigits));
}

const Origin& Origin::of(const Key& key, FunctionRef<std::vector<ShaderName>()> listShaders) {
  Registry& registry = Registry::instance();
  std::unique_lock lock(registry.mutex);
  auto found = registry.origins.find(key);
  Key kept = key;
  if (found == registry.origins.end() && registry.origins.size() >= kMaxOrigins) {
    kept = {key.pipeline, kTooMany, kNoName, key.shaders};
    found = registry.origins.find(kept);
  }
  if (found != registry.origins.end()) return *found->second;

  lock.unlock();
  std::vector<ShaderName> shaders = listShaders();
  std::ranges::sort(shaders, {}, orderOf);
  const auto isSame = [](const ShaderName& first, const ShaderName& second) { return first.key == second.key; };
  shaders.erase(std::unique(shaders.begin(), shaders.end(), isSame), shaders.end());
  auto origin = std::make_unique<Origin>();
  origin->pipeline = kept.pipeline;
  origin->label = kept.label;
  origin->pass = kept.pass;
  origin->json = jsonOf(*origin, shaders);
  origin->invocations = std::vector<std::atomic<uint64_t>>(shaders.size());
  lock.lock();
  for (const ShaderName& shader : shaders)
    origin->shaders.push_back(&registry.shaders.try_emplace(shader.key, shader).first->second);
  // Another thread may have got here first, and then its origin stays.
  const Origin& result = *registry.origins.try_emplace(kept, std::move(origin)).first->second;
  for (const ShaderName& shader : shaders) {
    if (const Origin*& first = registry.shaders.at(shader.key).firstUse; first == nullptr) first = &result;
  }
  return result;
}

std::vector<const Origin*> Origin::all() {
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  std::vector<const Origin*> origins;
  origins.reserve(registry.origins.size());
  for (const auto& [key, origin] : registry.origins) origins.push_back(origin.get());
  return origins;
}

void addInvocations(spirv::Stage stage, uint64_t count, Hash128 key) {
  Activity& activity = Activity::ofThread();
  const auto* origin = static_cast<const Origin*>(activity.subject.load(std::memory_order_relaxed));
  if (origin == nullptr) return;
  const auto found = std::ranges::lower_bound(origin->shaders, std::tuple(stage, key), {},
                                              [](const ShaderName* shader) { return orderOf(*shader); });
  if (found != origin->shaders.end() && (*found)->stage == stage)
    activity.count(origin->invocations[found - origin->shaders.begin()], count);
}

std::string Origin::describe() const {
  std::string text = *pipeline != 0 ? concat("pipeline \"", printable(pipeline), '"') : "";
  if (*label != 0) text += concat(text.empty() ? "" : ", ", "label \"", printable(label), '"');
  return text;
}

}  // namespace pumice::rast
