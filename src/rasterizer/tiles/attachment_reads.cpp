#include "rasterizer/tiles/attachment_reads.hpp"

#include "rasterizer/sampling/operation.hpp"
#include "util/bits.hpp"

namespace pumice::rast {
namespace {

const Format& formatOfAttachment(const OrderedReads& key, const PlaneLayout& planes, uint32_t attachment) {
  if (attachment == kStencilAttachment) return formatOf(VK_FORMAT_S8_UINT);
  return allFormats()[attachment == kDepthAttachment ? key.depthFormat : planes.colorFormats[attachment]];
}

}  // namespace

Texel readInOrder(const OrderedReads& key, const PlaneLayout& planes, const Fields& state, const TilePixels& pixels,
                  const AttachmentRead& read, FunctionRef<Texel()> fromImage) {
  const TexelVariable result(pixels.b, {});
  const Fields images = state.follow(offsetof(DrawState, attachmentImages));
  const ir::U32 sample = min(read.sample, ir::U32(planes.samples - 1));
  ir::Bool isInTile = false;
  for (const uint32_t attachment : SetBits(key.attachments)) {
    const Format& format = formatOfAttachment(key, planes, attachment);
    if (format.isInteger() == (read.op.texel == spirv::TexelKind::Float)) continue;
    const ir::Bool isMeant = images.pointer(attachment * sizeof(void*)) == read.image;
    when(isMeant, [&] {
      PackedTexel packed;
      for (uint32_t word = 0; word < wordsOf(format); ++word)
        packed.words[word] = pixels.load(sample * wordsOf(format) + planes.firstPlane(attachment) + word);
      result.set(decodeTexel(format, packed));
    });
    isInTile |= isMeant;
  }
  when(!isInTile, [&] { result.set(fromImage()); });
  return result.get();
}

}  // namespace pumice::rast
