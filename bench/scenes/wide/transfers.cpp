// Copies, blits, resolves, clears and fills.
#include <algorithm>

#include "scenes/wide/canvas.hpp"
#include "scenes/wide/texels.hpp"

namespace bench::wide {
namespace {

constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkImageUsageFlags kUsage =
    VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
constexpr uint32_t kMebibyte = 1 << 20;

Image makeEmpty(Context& context, ImageInfo info) {
  requireFormat(context, info.format, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT);
  require(info.flags != kSparse || context.features.features.sparseResidencyImage2D, "sparseResidencyImage2D");
  info.usage = kUsage;
  return makeImage(context, info);
}

VkImageSubresourceLayers allLayers(const Image& image) { return wholeRegion(image).imageSubresource; }

struct BufferCopy {
  uint32_t regions;
  uint32_t bytes;  // Of each region. They land in reverse order.
};

Workload copyBuffer(Context& context, const BufferCopy& copy) {
  const Buffer source = makeBuffer(context, context.randomWords((copy.regions * copy.bytes + 3) / 4));
  const Buffer target = makeBuffer(context, source.size);
  std::vector<VkBufferCopy> regions;
  for (VkDeviceSize index = 0; index < copy.regions; ++index) {
    regions.push_back({index * copy.bytes, (copy.regions - 1 - index) * copy.bytes, copy.bytes});
  }
  const auto record = [=](Commands& commands) {
    constexpr uint32_t kBatch = 100;
    for (uint32_t first = 0; first < copy.regions; first += kBatch) {
      vkCmdCopyBuffer(commands, source.handle, target.handle, std::min(kBatch, copy.regions - first), &regions[first]);
    }
  };
  const auto verify = [=] {
    for (const VkBufferCopy& region : regions) {
      const int order =
          std::memcmp(&source.as<char>()[region.srcOffset], &target.as<char>()[region.dstOffset], region.size);
      expectNear(order, 0, 0, region.dstOffset);
    }
  };
  return {repeat(context, record), target, verify};
}

struct BufferWrite {
  uint32_t commands;
  uint32_t bytes;  // Of each.
  bool update = false;
};

Workload writeBuffer(Context& context, const BufferWrite& write) {
  const Buffer target = makeBuffer(context, VkDeviceSize{write.commands} * write.bytes);
  const uint32_t words = write.bytes / 4;
  const std::vector<uint32_t> data = context.randomWords(write.commands + (write.update ? words : 0));
  const auto record = [=](Commands& commands) {
    for (VkDeviceSize index = 0; index < write.commands; ++index) {
      if (write.update) {
        vkCmdUpdateBuffer(commands, target.handle, index * write.bytes, write.bytes, &data[index]);
      } else {
        vkCmdFillBuffer(commands, target.handle, index * write.bytes, write.bytes, data[index]);
      }
    }
  };
  const auto verify = [=] {
    for (uint32_t word = 0; word < write.commands * words; ++word) {
      expectNear(target.as<uint32_t>()[word], data[word / words + (write.update ? word % words : 0)], 0, word);
    }
  };
  return {repeat(context, record), target, verify};
}

enum class Route { Upload, Download, BetweenImages };

struct ImageCopy {
  Route route;
  ImageInfo image;
  uint32_t tile = 0;  // If not zero, each square of this size is a command of its own. Uploads only.
};

// The texels go from a buffer through two images to a buffer, and one leg of that is timed.
Workload copyImage(Context& context, const ImageCopy& copy) {
  const Image first = makeEmpty(context, copy.image);
  const Image second = makeEmpty(context, copy.image);
  const std::vector<uint32_t> texels = randomTexels(context, first.format, first.extent(), first.layers);
  const Buffer source = makeBuffer(context, texels);
  const Buffer target = makeBuffer(context, source.size);
  const auto upload = [=](Commands& commands) {
    if (!copy.tile) return commands.copy(source, first);
    for (uint32_t y = 0; y < first.height; y += copy.tile) {
      for (uint32_t x = 0; x < first.width; x += copy.tile) {
        const VkBufferImageCopy region{VkDeviceSize{y * first.width + x} * bytesOf(first.format),
                                       first.width,
                                       0,
                                       allLayers(first),
                                       {int32_t(x), int32_t(y), 0},
                                       {copy.tile, copy.tile, 1}};
        vkCmdCopyBufferToImage(commands, source.handle, first.handle, kLayout, 1, &region);
      }
    }
  };
  const auto across = [=](Commands& commands) {
    const VkImageCopy region{allLayers(first), {}, allLayers(second), {}, first.extent()};
    vkCmdCopyImage(commands, first.handle, kLayout, second.handle, kLayout, 1, &region);
  };
  const auto download = [=](Commands& commands) { commands.copy(second, target); };
  Workload workload{.output = target, .verify = [=] { expectEqual(target, texels); }};
  if (copy.route != Route::Upload) run(context, upload);
  if (copy.route == Route::Download) run(context, across);
  workload.step = copy.route == Route::Upload     ? repeat(context, upload)
                  : copy.route == Route::Download ? repeat(context, download)
                                                  : repeat(context, across);
  workload.readBack = [=, &context] {
    if (copy.route == Route::Upload) run(context, across);
    if (copy.route != Route::Download) run(context, download);
  };
  return workload;
}

struct Blit {
  ImageInfo from;
  ImageInfo to;
  VkFilter filter = VK_FILTER_LINEAR;
  bool flipped = false;
};

Workload blit(Context& context, const Blit& row) {
  requireFormat(context, row.from.format, VK_FORMAT_FEATURE_BLIT_SRC_BIT);
  requireFormat(context, row.to.format, VK_FORMAT_FEATURE_BLIT_DST_BIT);
  const Image from = makeNoise(context, row.from);
  const Image to = makeEmpty(context, row.to);
  VkImageBlit region{allLayers(from),
                     {{}, {int32_t(from.width), int32_t(from.height), 1}},
                     allLayers(to),
                     {{}, {int32_t(to.width), int32_t(to.height), 1}}};
  if (row.flipped) std::swap(region.dstOffsets[0].y, region.dstOffsets[1].y);
  const auto record = [=](Commands& commands) {
    vkCmdBlitImage(commands, from.handle, kLayout, to.handle, kLayout, 1, &region, row.filter);
  };
  return shown(context, repeat(context, record), {to});
}

Workload generateMips(Context& context, const ImageInfo& info) {
  const Image image = makeNoise(context, info);
  const Image third = makeEmpty(context, {.format = info.format,
                                          .width = info.width / 4,
                                          .height = info.height / 4,
                                          .layers = info.layers,
                                          .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY});
  Workload workload =
      shown(context, repeat(context, [=](Commands& commands) { commands.generateMips(image); }), {third});
  workload.readBack = [=, &context, show = workload.readBack] {
    const VkImageCopy region{wholeRegion(image, {2}).imageSubresource, {}, allLayers(third), {}, third.extent()};
    run(context, [&](Commands& commands) {
      vkCmdCopyImage(commands, image.handle, kLayout, third.handle, kLayout, 1, &region);
    });
    show();
  };
  return workload;
}

Workload resolve(Context& context, const VkFormat& format) {
  const Image from = makeMultisampled(
      context, {.format = format, .width = kScreen.width, .height = kScreen.height, .samples = VK_SAMPLE_COUNT_4_BIT});
  const Image to = makeEmpty(context, {format, from.width, from.height});
  const VkImageResolve region{allLayers(from), {}, allLayers(to), {}, to.extent()};
  const auto record = [=](Commands& commands) {
    vkCmdResolveImage(commands, from.handle, kLayout, to.handle, kLayout, 1, &region);
  };
  return shown(context, repeat(context, record), {to});
}

// Each layer gets a value of its own.
Workload clear(Context& context, const ImageInfo& info) {
  const Image image = makeEmpty(context, info);
  const auto record = [=](Commands& commands) {
    for (uint32_t layer = 0; layer < image.layers; ++layer) {
      const VkImageSubresourceRange range{image.aspects, 0, 1, layer, 1};
      const float value = float(layer % 7 + 1) / 8;
      const VkClearColorValue color{{value, 1 - value, 0.25F, 1}};
      const VkClearDepthStencilValue depth{value, layer + 1};
      if (image.aspects == VK_IMAGE_ASPECT_COLOR_BIT) {
        vkCmdClearColorImage(commands, image.handle, kLayout, &color, 1, &range);
      } else {
        vkCmdClearDepthStencilImage(commands, image.handle, kLayout, &depth, 1, &range);
      }
    }
  };
  return shown(context, repeat(context, record), {image});
}

ImageInfo layers(VkFormat format, uint32_t size, uint32_t count, uint32_t levels = 1) {
  return {.format = format,
          .width = size,
          .height = size,
          .levels = levels,
          .layers = count,
          .type = VK_IMAGE_VIEW_TYPE_2D_ARRAY};
}

Workload uploadFromHost(Context& context, const ImageInfo& row) {
  ImageInfo info = row;
  info.usage = kUsage | VK_IMAGE_USAGE_HOST_TRANSFER_BIT_EXT;
  const Image image = makeImage(context, info);
  const std::vector<uint32_t> texels = randomTexels(context, image.format, image.extent(), image.layers);
  const Buffer target = makeBuffer(context, texels.size() * sizeof(uint32_t));
  const auto upload = [=, &context](uint32_t /*step*/) {
    const VkMemoryToImageCopyEXT region{.sType = VK_STRUCTURE_TYPE_MEMORY_TO_IMAGE_COPY_EXT,
                                        .pHostPointer = texels.data(),
                                        .imageSubresource = allLayers(image),
                                        .imageExtent = image.extent()};
    const VkCopyMemoryToImageInfoEXT copy{
        VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INFO_EXT, nullptr, 0, image.handle, kLayout, 1, &region};
    check(KIT_FUNCTION(context, vkCopyMemoryToImageEXT)(context, &copy), "vkCopyMemoryToImageEXT");
  };
  Workload workload{.step = upload, .output = target, .verify = [=] { expectEqual(target, texels); }};
  workload.readBack = [=, &context] { run(context, [&](Commands& commands) { commands.copy(image, target); }); };
  return workload;
}

}  // namespace

void addTransfers(Scenes& scenes) {
  addRows(scenes, uploadFromHost, {{"upload-from-host", {kRgba8, 2048, 1024}}},
          {VK_EXT_HOST_IMAGE_COPY_EXTENSION_NAME, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_IMAGE_COPY_FEATURES_EXT,
           offsetof(VkPhysicalDeviceHostImageCopyFeaturesEXT, hostImageCopy)});
  addRows(scenes, copyBuffer,
          {{"copy-buffer", {1, 16 * kMebibyte}},
           {"copy-buffer-pieces", {20'000, 52}},
           {"copy-buffer-unaligned", {1000, 10'001}}});
  addRows(scenes, writeBuffer,
          {{"fill-buffer", {1, 16 * kMebibyte}},
           {"fill-buffer-pieces", {4000, 256}},
           {"update-buffer", {4000, 256, true}}});
  addRows(
      scenes, copyImage,
      {
          {"copy-image", {Route::BetweenImages, {kRgba16f, 1920, 1080}}},
          {"copy-image-layers", {Route::BetweenImages, layers(kRgba8, 64, 256)}},
          {"upload-glyphs", {Route::Upload, {VK_FORMAT_R8_UNORM, 1024, 1024}, 16}},
          {"upload-bc7", {Route::Upload, {VK_FORMAT_BC7_UNORM_BLOCK, 4096, 2048}}},
          {"upload-sparse", {Route::Upload, {.width = 2048, .height = 1024, .flags = kSparse}}},
          {"upload-3d",
           {Route::Upload,
            {.format = VK_FORMAT_R16_UNORM, .width = 150, .height = 150, .depth = 150, .type = VK_IMAGE_VIEW_TYPE_3D}}},
          {"download-depth", {Route::Download, {kD32, 1920, 1080}}},
      });
  addRows(
      scenes, blit,
      {
          {"blit-same", {{kRgba8, 1920, 1080}, {kRgba8, 1920, 1080}, VK_FILTER_NEAREST}},
          {"blit-flip-bgra8", {{kRgba8, 1280, 720}, {VK_FORMAT_B8G8R8A8_UNORM, 1280, 720}, VK_FILTER_NEAREST, true}},
          {"blit-rgba16f-srgb8", {{kRgba16f, 1024, 512}, {kSrgb8, 1024, 512}}},
          {"blit-enlarge", {{kRgba8, 853, 480}, {kRgba8, 1280, 720}}},
          {"blit-enlarge-nearest", {{kRgba8, 320, 180}, {kRgba8, 1280, 720}, VK_FILTER_NEAREST}},
          {"blit-shrink", {{kSrgb8, 1920, 1080}, {kSrgb8, 700, 400}}},
          {"blit-depth", {{kD32, 2048, 1024}, {kD32, 682, 340}, VK_FILTER_NEAREST}},
      });
  addRows(scenes, generateMips,
          {{"mips-rgba16f-layers", layers(kRgba16f, 256, 6, 9)}, {"mips-odd-size", {kRgba8, 1365, 767, 1, 11}}});
  addRows(scenes, resolve, {{"resolve-rgba8", kRgba8}, {"resolve-rgba16f", kRgba16f}});
  addRows(scenes, clear,
          {{"clear-rgba16f", layers(kRgba16f, 1024, 2)},
           {"clear-depth-stencil", layers(kD32S8, 1024, 2)},
           {"clear-small-layers", layers(kRgba8, 64, 256)}});
}

}  // namespace bench::wide
