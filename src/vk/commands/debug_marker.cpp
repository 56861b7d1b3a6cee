// Debug markers and names are meant for tools, which see them as layers. Older programs ask the driver for the
// extension all the same, and a driver has nothing to do for it.
#include "vk/tables/api.gen.hpp"

namespace pumice::vk {

void api::debugMarkerSetObjectName(Device& /*device*/, const VkDebugMarkerObjectNameInfoEXT* /*info*/) {}
void api::debugMarkerSetObjectTag(Device& /*device*/, const VkDebugMarkerObjectTagInfoEXT* /*info*/) {}
void api::cmdDebugMarkerBegin(CommandBuffer& /*commands*/, const VkDebugMarkerMarkerInfoEXT* /*info*/) {}
void api::cmdDebugMarkerEnd(CommandBuffer& /*commands*/) {}
void api::cmdDebugMarkerInsert(CommandBuffer& /*commands*/, const VkDebugMarkerMarkerInfoEXT* /*info*/) {}

}  // namespace pumice::vk
