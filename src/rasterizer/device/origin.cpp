#include "rasterizer/device/origin.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <set>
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

}  // namespace

Name keepName(std::string_view text) {
  if (text.empty()) return kNoName;
  text = text.substr(0, kMaxNameBytes);
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  if (const auto found = registry.names.find(text); found != registry.names.end()) return found->c_str();
  return registry.names.size() < kMaxNames ? registry.names.emplace(text).first->c_str() : kTooMany;
}

std::string ShaderName::describe() const {
  std::string details = printable(source);
  if (std::string_view(entryPoint) != "main") details += concat(details.empty() ? "" : ", ", printable(entryPoint));
  return concat(nameOf(stage), " shader ", cache::toHex(key).substr(0, kKeyDigits),
                details.empty() ? "" : concat(" (", details, ')'));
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
  const std::vector<ShaderName> shaders = listShaders();
  auto origin = std::make_unique<Origin>();
  origin->pipeline = kept.pipeline;
  origin->label = kept.label;
  origin->pass = kept.pass;
  lock.lock();
  for (const ShaderName& shader : shaders)
    origin->shaders.push_back(&registry.shaders.try_emplace(shader.key, shader).first->second);
  return *registry.origins.try_emplace(kept, std::move(origin)).first->second;
}

std::string Origin::describe() const {
  std::string text = *pipeline != 0 ? concat("pipeline \"", printable(pipeline), '"') : "";
  if (*label != 0) text += concat(text.empty() ? "" : ", ", "label \"", printable(label), '"');
  return text;
}

}  // namespace pumice::rast
