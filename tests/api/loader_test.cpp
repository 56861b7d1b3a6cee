// The interface between the loader and the driver.
#include <dlfcn.h>

#include <filesystem>

#include "harness.hpp"
#include "util/settings.hpp"

namespace api {
namespace {

class CurrentLoader : public testing::Test {
  void SetUp() override {
    if (pumice::environmentVariable("EXPECT_CURRENT_LOADER").empty()) GTEST_SKIP() << "runs as current-loader";
  }
};

/// The loader's file could be missing, and the dynamic linker would then go on with the system's.
TEST_F(CurrentLoader, IsInUse) {
  uint32_t version = 0;
  ASSERT_EQ(vkEnumerateInstanceVersion(&version), VK_SUCCESS);
  EXPECT_GE(version, VK_MAKE_API_VERSION(0, 1, 4, 310)) << "install chromium-common, or set -Dcurrent_loader";
}

TEST_F(CurrentLoader, TakesTheDriverFromTheApplicationWithoutAManifest) {
  std::filesystem::path path = pumice::environmentVariable("VK_ICD_FILENAMES");
  void* library = dlopen(path.replace_filename("libvulkan_pumice.so").c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr);
  VkDirectDriverLoadingInfoLUNARG driver{VK_STRUCTURE_TYPE_DIRECT_DRIVER_LOADING_INFO_LUNARG};
  driver.pfnGetInstanceProcAddr =
      reinterpret_cast<PFN_vkGetInstanceProcAddrLUNARG>(dlsym(library, "vk_icdGetInstanceProcAddr"));
  const VkDirectDriverLoadingListLUNARG drivers{VK_STRUCTURE_TYPE_DIRECT_DRIVER_LOADING_LIST_LUNARG, nullptr,
                                                VK_DIRECT_DRIVER_LOADING_MODE_EXCLUSIVE_LUNARG, 1, &driver};
  const char* extension = VK_LUNARG_DIRECT_DRIVER_LOADING_EXTENSION_NAME;
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pNext = &drivers,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  VkInstance instance = VK_NULL_HANDLE;
  ASSERT_EQ(vkCreateInstance(&info, nullptr, &instance), VK_SUCCESS);
  uint32_t count = 0;
  EXPECT_EQ(vkEnumeratePhysicalDevices(instance, &count, nullptr), VK_SUCCESS);
  EXPECT_EQ(count, 1U);
  vkDestroyInstance(instance, nullptr);
  dlclose(library);
}

}  // namespace
}  // namespace api
