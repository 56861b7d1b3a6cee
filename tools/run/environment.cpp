#include "environment.hpp"

#include <array>
#include <cstdlib>

#include "util/error.hpp"
#include "util/settings.hpp"
#include "util/text.hpp"

namespace pumice::run {
namespace {

namespace fs = std::filesystem;

/// From this program's folder: in a build folder, in an installation, and in the tarball.
constexpr auto kManifests = std::to_array<const char*>({
    "../icd/pumice_icd.json",
    PUMICE_INSTALLED_MANIFEST,
    "../share/vulkan/icd.d/pumice_icd.json",
});

fs::path findManifest(const Options& options) {
  std::error_code ignored;
  if (options.manifest) {
    if (!fs::is_regular_file(*options.manifest, ignored)) {
      fail("--icd: '", printable(options.manifest->native()), "' is not a file");
    }
    return fs::absolute(*options.manifest);
  }
  // Unlike argv[0], this is the file itself, also when a link on the PATH led here.
  const fs::path folder = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  if (folder.empty()) fail("cannot find the driver without /proc; mount that, or name the manifest with --icd");
  std::string tried;
  for (const char* candidate : kManifests) {
    fs::path manifest = (folder / candidate).lexically_normal();
    if (fs::is_regular_file(manifest, ignored)) return manifest;
    tried += concat("\n  ", printable(manifest.native()));
  }
  fail("cannot find the driver's manifest at any of these places:", tried);
}

void set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

/// A value that the user chose stays.
void setDefault(const char* name, const char* value) {
  if (trimmedVariable(name).empty()) set(name, value);
}

void chooseDriver(const fs::path& manifest) {
  if (manifest.native().find(':') != std::string::npos) {
    fail("the Vulkan loader cannot take a path with a colon: ", printable(manifest.native()));
  }
  set("VK_DRIVER_FILES", manifest);
  set("VK_ICD_FILENAMES", manifest);  // Its name before loader 1.3.207.
  // These filter even a driver that is named.
  unsetenv("VK_LOADER_DRIVERS_SELECT");
  unsetenv("VK_LOADER_DRIVERS_DISABLE");
}

void chooseZink() {
  set("MESA_LOADER_DRIVER_OVERRIDE", "zink");
  set("LIBGL_ALWAYS_SOFTWARE", "1");  // Zink takes a CPU device only with this.
  unsetenv("GALLIUM_DRIVER");         // Where CI has named llvmpipe here, that would win.
  set("__GLX_VENDOR_LIBRARY_NAME", "mesa");
}

}  // namespace

void prepareEnvironment(const Options& options) {
  chooseDriver(findManifest(options));
  setDefault("GGML_VK_VISIBLE_DEVICES", "0");  // llama.cpp passes over a CPU device that is not named.
  if (options.gl) {
    chooseZink();
  } else {
    // GTK and Qt Quick would draw with OpenGL, and so not on Pumice.
    setDefault("GSK_RENDERER", "vulkan");
    setDefault("QSG_RHI_BACKEND", "vulkan");
  }
  if (options.wgpu) {
    setDefault("PUMICE_CONFORMANCE_VERSION", "1.0.0.0");
    // wgpu prefers OpenGL on a GPU, or on llvmpipe, to Vulkan on a CPU. These are for Rust, Python and Deno.
    setDefault("WGPU_BACKEND", "vulkan");
    setDefault("WGPU_BACKEND_TYPE", "Vulkan");
    setDefault("DENO_WEBGPU_BACKEND", "vulkan");
  }
  if (options.check) set("PUMICE_CHECK", *options.check);
  if (options.profile) {
    const std::string_view words = trimmedVariable("PUMICE_DEBUG");
    set("PUMICE_DEBUG", concat(words, words.empty() ? "" : ",", "profile"));
  }
  // A driver that refuses to start makes many programs fall back to another renderer, and end well.
  if (!options.manifest) Settings::fromEnvironment();
}

}  // namespace pumice::run
