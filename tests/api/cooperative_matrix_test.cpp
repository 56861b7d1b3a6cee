// Cooperative matrices: one product for each advertised combination of sizes and types.
#include <bit>
#include <cstring>

#include "harness.hpp"

namespace api {
namespace {

// D = 2 * (A * B + C). They lie 400 words apart, and their lines 20, and B lies by columns. Debian
// 12's assembler does not know the extension, so its capability and its opcodes, 4456 to 4459, are given as numbers.
constexpr const char* kProduct = R"(
  OpCapability Shader
  OpCapability Float16
  OpCapability Int8
  OpCapability VulkanMemoryModel
  !0x00020011 6022
  OpExtension "SPV_KHR_cooperative_matrix"
  OpMemoryModel Logical Vulkan
  OpEntryPoint GLCompute %main "main" %buffer
  OpExecutionMode %main LocalSize $LANES 1 1
  OpDecorate %words ArrayStride 4
  OpDecorate %Buffer Block
  OpMemberDecorate %Buffer 0 Offset 0
  OpDecorate %buffer DescriptorSet 0
  OpDecorate %buffer Binding 0
  %void = OpTypeVoid
  %function = OpTypeFunction %void
  %u32 = OpTypeInt 32 0
  %s32 = OpTypeInt 32 1
  %u8 = OpTypeInt 8 0
  %s8 = OpTypeInt 8 1
  %f16 = OpTypeFloat 16
  %f32 = OpTypeFloat 32
  %words = OpTypeRuntimeArray %u32
  %Buffer = OpTypeStruct %words
  %ToBuffer = OpTypePointer StorageBuffer %Buffer
  %ToWord = OpTypePointer StorageBuffer %u32
  %buffer = OpVariable %ToBuffer StorageBuffer
  %c0 = OpConstant %u32 0
  %c1 = OpConstant %u32 1
  %c2 = OpConstant %u32 2
  %subgroup = OpConstant %u32 3
  %stride = OpConstant %u32 20
  %side = OpConstant %u32 $SIDE
  %startB = OpConstant %u32 400
  %startC = OpConstant %u32 800
  %startD = OpConstant %u32 1200
  %two = OpConstant $SUM 2
  !0x00071168 %A $FACTOR %subgroup %side %side %c0
  !0x00071168 %B $FACTOR %subgroup %side %side %c1
  !0x00071168 %C $SUM %subgroup %side %side %c2
  %main = OpFunction %void None %function
  %entry = OpLabel
  %toA = OpAccessChain %ToWord %buffer %c0 %c0
  %toB = OpAccessChain %ToWord %buffer %c0 %startB
  %toC = OpAccessChain %ToWord %buffer %c0 %startC
  %toD = OpAccessChain %ToWord %buffer %c0 %startD
  OpNoLine  ; Or the numbers would count as more indices.
  !0x00061169 %A %a %toA %c0 %stride
  !0x00061169 %B %b %toB %c1 %stride
  !0x00061169 %C %c %toC %c0 %stride
  !0x0007116b %C %sum %a %b %c $SIGNS
  %d = OpMatrixTimesScalar %C %sum %two
  !0x0005116a %toD %d %c0 %stride
  OpReturn
  OpFunctionEnd)";

struct Component {
  const char* name;
  size_t bytes;
  bool isSigned;
  uint32_t (*encode)(int value);
};

// Exact for the whole numbers below 2,048.
uint32_t halfOf(int value) {
  const auto bits = std::bit_cast<uint32_t>(float(value));
  return value == 0 ? 0 : (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
}

Component describe(VkComponentTypeKHR type) {
  const auto integer = [](int value) { return uint32_t(value); };
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR: return {"%f16", 2, true, halfOf};
    case VK_COMPONENT_TYPE_FLOAT32_KHR:
      return {"%f32", 4, true, [](int value) { return std::bit_cast<uint32_t>(float(value)); }};
    case VK_COMPONENT_TYPE_SINT8_KHR: return {"%s8", 1, true, integer};
    case VK_COMPONENT_TYPE_UINT8_KHR: return {"%u8", 1, false, integer};
    case VK_COMPONENT_TYPE_SINT32_KHR: return {"%s32", 4, true, integer};
    default: return {"%u32", 4, false, integer};
  }
}

void checkProduct(Gpu& gpu, uint32_t lanes, const VkCooperativeMatrixPropertiesKHR& shape) {
  const Component factor = describe(shape.AType);
  const Component sum = describe(shape.CType);
  const uint32_t side = shape.MSize;
  SCOPED_TRACE(std::to_string(side) + factor.name + sum.name);
  std::string source = kProduct;
  const auto put = [&](const std::string& name, const std::string& text) {
    for (size_t at = source.find(name); at != std::string::npos; at = source.find(name))
      source.replace(at, name.size(), text);
  };
  put("$LANES", std::to_string(lanes));
  put("$SIDE", std::to_string(side));
  put("$FACTOR", factor.name);
  put("$SUM", sum.name);
  put("$SIGNS", shape.AType == VK_COMPONENT_TYPE_SINT8_KHR ? "15" : "0");

  std::vector<uint32_t> words(1600);
  const auto set = [&](size_t matrix, size_t line, size_t place, const Component& type, int value) {
    const uint32_t bits = type.encode(value);
    std::memcpy(reinterpret_cast<char*>(&words[400 * matrix + 20 * line]) + place * type.bytes, &bits, type.bytes);
  };
  const int least = factor.isSigned ? -3 : 0;
  const auto a = [&](uint32_t row, uint32_t column) { return int((3 * row + column * column) % 7) + least; };
  const auto b = [&](uint32_t row, uint32_t column) { return int((row + 2 * column + row * column) % 5) + least; };
  const auto forEachElement = [&](const auto& visit) {
    for (uint32_t i = 0; i < side * side; ++i) visit(i / side, i % side);
  };
  forEachElement([&](uint32_t row, uint32_t column) {
    set(0, row, column, factor, a(row, column));
    set(1, column, row, factor, b(row, column));
    set(2, row, column, sum, int(row * side + column));
  });
  const Buffer buffer = makeBuffer(gpu, words);
  gpu.compute(assembleSpirv(source), {storage(buffer)});

  forEachElement([&](uint32_t row, uint32_t column) {
    int total = int(row * side + column);
    for (uint32_t k = 0; k < side; ++k) total += a(row, k) * b(k, column);
    set(3, row, column, sum, 2 * total);
  });
  EXPECT_TRUE(std::ranges::equal(buffer.as<uint32_t>(), words));
}

TEST(CooperativeMatrices, EachCombinationMultiplies) {
  const Instance instance;  // The validation layer does not know the extension either.
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, nullptr, VK_TRUE};
  Gpu gpu(instance, {.extensions = {VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME}, .features = &features});
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  vkGetPhysicalDeviceProperties2(instance.physical, &properties);

  const auto list = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
      vkGetInstanceProcAddr(instance.handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  ASSERT_NE(list, nullptr);
  std::vector<VkCooperativeMatrixPropertiesKHR> shapes(64, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  auto count = uint32_t(shapes.size());
  ASSERT_EQ(list(instance.physical, &count, shapes.data()), VK_SUCCESS);
  EXPECT_GE(count, 5);
  for (uint32_t i = 0; i < count; ++i) checkProduct(gpu, subgroups.subgroupSize, shapes[i]);
}

}  // namespace
}  // namespace api
