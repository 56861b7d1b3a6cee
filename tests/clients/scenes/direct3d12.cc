// Draws the rings in a window with Direct3D 12.
#define WIDL_EXPLICIT_AGGREGATE_RETURNS  // MinGW's methods then return structures as Microsoft's do.
#include <d3d12.h>

#include <cstring>

#include "direct3d.hpp"

namespace {

using Resource = ComPtr<ID3D12Resource>;

struct Device {
  ComPtr<ID3D12Device> device;
  ComPtr<ID3D12CommandQueue> queue;
  ComPtr<ID3D12CommandAllocator> allocator;
  ComPtr<ID3D12GraphicsCommandList> list;
  ComPtr<ID3D12Fence> fence;
  HANDLE finished = CreateEventA(nullptr, FALSE, FALSE, nullptr);
  UINT64 submissions = 0;

  explicit Device(IDXGIAdapter* adapter) {
    check(D3D12CreateDevice(adapter, D3D_FEATURE_LEVEL_11_0, IID_PPV_ARGS(&device)));
    const D3D12_COMMAND_QUEUE_DESC direct{D3D12_COMMAND_LIST_TYPE_DIRECT};
    check(device->CreateCommandQueue(&direct, IID_PPV_ARGS(&queue)));
    check(device->CreateCommandAllocator(direct.Type, IID_PPV_ARGS(&allocator)));
    check(device->CreateCommandList(0, direct.Type, allocator.Get(), nullptr, IID_PPV_ARGS(&list)));
    check(device->CreateFence(0, D3D12_FENCE_FLAG_NONE, IID_PPV_ARGS(&fence)));
  }

  /// Runs the recorded commands to their end, and starts a new list.
  void finish() {
    check(list->Close());
    ID3D12CommandList* lists[] = {list.Get()};
    queue->ExecuteCommandLists(1, lists);
    check(queue->Signal(fence.Get(), ++submissions));
    check(fence->SetEventOnCompletion(submissions, finished));
    WaitForSingleObject(finished, INFINITE);
    check(allocator->Reset());
    check(list->Reset(allocator.Get(), nullptr));
  }

  Resource create(D3D12_HEAP_TYPE type, const D3D12_RESOURCE_DESC& description, D3D12_RESOURCE_STATES state) const {
    const D3D12_HEAP_PROPERTIES heap{type};
    Resource result;
    check(device->CreateCommittedResource(&heap, {}, &description, state, nullptr, IID_PPV_ARGS(&result)));
    return result;
  }

  Resource buffer(D3D12_HEAP_TYPE type, UINT64 size, D3D12_RESOURCE_STATES state) const {
    return create(type, {D3D12_RESOURCE_DIMENSION_BUFFER, 0, size, 1, 1, 1, {}, {1, 0}, D3D12_TEXTURE_LAYOUT_ROW_MAJOR},
                  state);
  }

  Resource upload(const void* contents, UINT64 size) const {
    Resource result = buffer(D3D12_HEAP_TYPE_UPLOAD, size, D3D12_RESOURCE_STATE_GENERIC_READ);
    void* mapped = nullptr;
    check(result->Map(0, nullptr, &mapped));
    std::memcpy(mapped, contents, size);
    result->Unmap(0, nullptr);
    return result;
  }

  Resource texture(UINT width, UINT height, UINT16 levels, DXGI_FORMAT format, D3D12_RESOURCE_FLAGS flags,
                   D3D12_RESOURCE_STATES state) const {
    return create(D3D12_HEAP_TYPE_DEFAULT,
                  {D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0, width, height, 1, levels, format, {1, 0}, {}, flags}, state);
  }

  void transition(const Resource& resource, D3D12_RESOURCE_STATES from, D3D12_RESOURCE_STATES to) const {
    const D3D12_RESOURCE_BARRIER barrier{
        .Transition = {resource.Get(), D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to}};
    list->ResourceBarrier(1, &barrier);
  }
};

/// A heap of two descriptors.
struct Descriptors {
  ComPtr<ID3D12DescriptorHeap> heap;
  D3D12_CPU_DESCRIPTOR_HANDLE at[2];

  Descriptors(const Device& d3d, D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_DESCRIPTOR_HEAP_FLAGS flags = {}) {
    const D3D12_DESCRIPTOR_HEAP_DESC description{type, 2, flags};
    check(d3d.device->CreateDescriptorHeap(&description, IID_PPV_ARGS(&heap)));
    at[0] = heap->GetCPUDescriptorHandleForHeapStart();
    at[1] = {at[0].ptr + d3d.device->GetDescriptorHandleIncrementSize(type)};
  }
};

D3D12_TEXTURE_COPY_LOCATION rowsIn(const Resource& buffer, UINT width, UINT height, UINT pitch) {
  return {.pResource = buffer.Get(),
          .Type = D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT,
          .PlacedFootprint = {0, {kColourFormat, width, height, 1, pitch}}};
}

Resource makePattern(Device& d3d) {
  Resource pattern =
      d3d.texture(kPatternSize, kPatternSize, kPatternLevels, kColourFormat, {}, D3D12_RESOURCE_STATE_COPY_DEST);
  for (UINT level = 0; level < kPatternLevels; ++level) {
    const UINT size = kPatternSize >> level;
    const std::vector<uint32_t> texels = patternLevel(level);
    std::vector<uint32_t> padded(kPatternSize * size);  // A pitch is a multiple of 256 bytes.
    for (UINT y = 0; y < size; ++y) std::memcpy(&padded[y * kPatternSize], &texels[y * size], 4 * size);
    const Resource staging = d3d.upload(padded.data(), 4 * padded.size());
    const D3D12_TEXTURE_COPY_LOCATION from = rowsIn(staging, size, size, 4 * kPatternSize);
    const D3D12_TEXTURE_COPY_LOCATION to{.pResource = pattern.Get(), .SubresourceIndex = level};
    d3d.list->CopyTextureRegion(&to, 0, 0, 0, &from, nullptr);
    d3d.finish();
  }
  d3d.transition(pattern, D3D12_RESOURCE_STATE_COPY_DEST, D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE);
  return pattern;
}

void save(Device& d3d, const Resource& image) {
  const Resource staging = d3d.buffer(D3D12_HEAP_TYPE_READBACK, 4 * kWidth * kHeight, D3D12_RESOURCE_STATE_COPY_DEST);
  const D3D12_TEXTURE_COPY_LOCATION from{image.Get()};
  const D3D12_TEXTURE_COPY_LOCATION to = rowsIn(staging, kWidth, kHeight, 4 * kWidth);
  d3d.transition(image, D3D12_RESOURCE_STATE_PRESENT, D3D12_RESOURCE_STATE_COPY_SOURCE);
  d3d.list->CopyTextureRegion(&to, 0, 0, 0, &from, nullptr);
  d3d.transition(image, D3D12_RESOURCE_STATE_COPY_SOURCE, D3D12_RESOURCE_STATE_PRESENT);
  d3d.finish();
  void* mapped = nullptr;
  check(staging->Map(0, nullptr, &mapped));
  savePicture(mapped);
}

ComPtr<ID3D12RootSignature> makeSignature(const Device& d3d) {
  const D3D12_DESCRIPTOR_RANGE textures{D3D12_DESCRIPTOR_RANGE_TYPE_SRV, 2};
  const D3D12_ROOT_PARAMETER parameters[] = {
      {.ParameterType = D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS, .Constants = {0, 0, sizeof(Constants) / 4}},
      {.ParameterType = D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE, .DescriptorTable = {1, &textures}}};
  const auto sampler = [](UINT slot, D3D12_FILTER filter, D3D12_TEXTURE_ADDRESS_MODE mode) {
    return D3D12_STATIC_SAMPLER_DESC{filter, mode, mode, mode, 0, 1, D3D12_COMPARISON_FUNC_LESS, {}, 0, 100, slot};
  };
  const D3D12_STATIC_SAMPLER_DESC samplers[] = {
      sampler(0, D3D12_FILTER_MIN_MAG_MIP_LINEAR, D3D12_TEXTURE_ADDRESS_MODE_WRAP),
      sampler(1, D3D12_FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT, D3D12_TEXTURE_ADDRESS_MODE_CLAMP)};
  const D3D12_ROOT_SIGNATURE_DESC description{2, parameters, 2, samplers,
                                              D3D12_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT};
  ComPtr<ID3DBlob> bytes;
  ComPtr<ID3D12RootSignature> result;
  check(D3D12SerializeRootSignature(&description, D3D_ROOT_SIGNATURE_VERSION_1, &bytes, nullptr));
  check(d3d.device->CreateRootSignature(0, bytes->GetBufferPointer(), bytes->GetBufferSize(), IID_PPV_ARGS(&result)));
  return result;
}

/// Without a pixel shader it draws only depth.
ComPtr<ID3D12PipelineState> makePipeline(const Device& d3d, ID3D12RootSignature* signature, ID3DBlob* vertex,
                                         ID3DBlob* pixel) {
  const D3D12_INPUT_ELEMENT_DESC elements[] = {{"TEXCOORD", 0, DXGI_FORMAT_R32G32B32_FLOAT, 0, 0},
                                               {"TEXCOORD", 1, DXGI_FORMAT_R32G32B32_FLOAT, 0, 12},
                                               {"TEXCOORD", 2, DXGI_FORMAT_R32G32_FLOAT, 0, 24}};
  D3D12_GRAPHICS_PIPELINE_STATE_DESC description{
      .pRootSignature = signature,
      .VS = {vertex->GetBufferPointer(), vertex->GetBufferSize()},
      .SampleMask = UINT(-1),
      .RasterizerState = {.FillMode = D3D12_FILL_MODE_SOLID, .CullMode = D3D12_CULL_MODE_BACK, .DepthClipEnable = TRUE},
      .DepthStencilState = {TRUE, D3D12_DEPTH_WRITE_MASK_ALL, D3D12_COMPARISON_FUNC_LESS},
      .InputLayout = {elements, 3},
      .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
      .DSVFormat = DXGI_FORMAT_D32_FLOAT,
      .SampleDesc = {1, 0}};
  if (pixel) {
    description.PS = {pixel->GetBufferPointer(), pixel->GetBufferSize()};
    description.BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL;
    description.NumRenderTargets = 1;
    description.RTVFormats[0] = kColourFormat;
  }
  ComPtr<ID3D12PipelineState> result;
  check(d3d.device->CreateGraphicsPipelineState(&description, IID_PPV_ARGS(&result)));
  return result;
}

}  // namespace

int main() {
  const Display display;
  Device d3d(display.adapter.Get());
  ID3D12GraphicsCommandList* list = d3d.list.Get();
  ComPtr<IDXGISwapChain3> swapChain;
  check(display.openWindow(d3d.queue.Get()).As(&swapChain));

  const Descriptors targets(d3d, D3D12_DESCRIPTOR_HEAP_TYPE_RTV);
  const Descriptors depthTargets(d3d, D3D12_DESCRIPTOR_HEAP_TYPE_DSV);
  const Descriptors textures(d3d, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE);
  Resource backBuffers[2];
  for (UINT i = 0; i < 2; ++i) {
    check(swapChain->GetBuffer(i, IID_PPV_ARGS(&backBuffers[i])));
    d3d.device->CreateRenderTargetView(backBuffers[i].Get(), nullptr, targets.at[i]);
  }
  const Resource pattern = makePattern(d3d);
  const Resource depth = d3d.texture(kWidth, kHeight, 1, DXGI_FORMAT_D32_FLOAT, D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL,
                                     D3D12_RESOURCE_STATE_DEPTH_WRITE);
  const Resource shadowMap =
      d3d.texture(kShadowSize, kShadowSize, 1, DXGI_FORMAT_R32_TYPELESS, D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL,
                  D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE);
  const D3D12_DEPTH_STENCIL_VIEW_DESC asDepth{DXGI_FORMAT_D32_FLOAT, D3D12_DSV_DIMENSION_TEXTURE2D};
  const D3D12_SHADER_RESOURCE_VIEW_DESC asRed{.Format = DXGI_FORMAT_R32_FLOAT,
                                              .ViewDimension = D3D12_SRV_DIMENSION_TEXTURE2D,
                                              .Shader4ComponentMapping = D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
                                              .Texture2D = {0, 1}};
  d3d.device->CreateDepthStencilView(shadowMap.Get(), &asDepth, depthTargets.at[0]);
  d3d.device->CreateDepthStencilView(depth.Get(), &asDepth, depthTargets.at[1]);
  d3d.device->CreateShaderResourceView(pattern.Get(), nullptr, textures.at[0]);
  d3d.device->CreateShaderResourceView(shadowMap.Get(), &asRed, textures.at[1]);

  const auto signature = makeSignature(d3d);
  const auto shadowPipeline = makePipeline(d3d, signature.Get(), compile("castShadow", "vs_5_0").Get(), nullptr);
  const auto litPipeline =
      makePipeline(d3d, signature.Get(), compile("project", "vs_5_0").Get(), compile("shade", "ps_5_0").Get());
  const Mesh mesh;
  const Resource vertices = d3d.upload(mesh.vertices.data(), mesh.vertexBytes());
  const Resource indices = d3d.upload(mesh.indices.data(), mesh.indexBytes());
  const D3D12_VERTEX_BUFFER_VIEW vertexView{vertices->GetGPUVirtualAddress(), mesh.vertexBytes(), sizeof(Vertex)};
  const D3D12_INDEX_BUFFER_VIEW indexView{indices->GetGPUVirtualAddress(), mesh.indexBytes(), DXGI_FORMAT_R32_UINT};

  const auto drawPass = [&](int frame, const D3D12_RECT& area, D3D12_CPU_DESCRIPTOR_HANDLE depthTarget) {
    const D3D12_VIEWPORT viewport{0, 0, float(area.right), float(area.bottom), 0, 1};
    list->RSSetViewports(1, &viewport);
    list->RSSetScissorRects(1, &area);
    list->ClearDepthStencilView(depthTarget, D3D12_CLEAR_FLAG_DEPTH, 1, 0, 0, nullptr);
    forEachDraw(mesh, frame, [&](const Constants& constants, UINT count, UINT first) {
      list->SetGraphicsRoot32BitConstants(0, sizeof constants / 4, &constants, 0);
      list->DrawIndexedInstanced(count, 1, first, 0, 0);
    });
  };
  const auto drawFrame = [&](int frame) {
    list->SetGraphicsRootSignature(signature.Get());
    list->SetDescriptorHeaps(1, textures.heap.GetAddressOf());
    list->SetGraphicsRootDescriptorTable(1, textures.heap->GetGPUDescriptorHandleForHeapStart());
    list->IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    list->IASetVertexBuffers(0, 1, &vertexView);
    list->IASetIndexBuffer(&indexView);

    d3d.transition(shadowMap, D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE, D3D12_RESOURCE_STATE_DEPTH_WRITE);
    list->OMSetRenderTargets(0, nullptr, FALSE, &depthTargets.at[0]);
    list->SetPipelineState(shadowPipeline.Get());
    drawPass(frame, {0, 0, kShadowSize, kShadowSize}, depthTargets.at[0]);
    d3d.transition(shadowMap, D3D12_RESOURCE_STATE_DEPTH_WRITE, D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE);

    const UINT back = swapChain->GetCurrentBackBufferIndex();
    d3d.transition(backBuffers[back], D3D12_RESOURCE_STATE_PRESENT, D3D12_RESOURCE_STATE_RENDER_TARGET);
    list->OMSetRenderTargets(1, &targets.at[back], FALSE, &depthTargets.at[1]);
    list->SetPipelineState(litPipeline.Get());
    list->ClearRenderTargetView(targets.at[back], kSky, 0, nullptr);
    drawPass(frame, {0, 0, kWidth, kHeight}, depthTargets.at[1]);
    d3d.transition(backBuffers[back], D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_PRESENT);
    d3d.finish();
    if (frame == 0) save(d3d, backBuffers[back]);
    check(swapChain->Present(0, 0));
  };
  drawFrame(0);
  reportRate(display.adapterName().c_str(), drawFrame);
}
