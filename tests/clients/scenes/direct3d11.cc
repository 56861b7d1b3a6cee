// Draws the rings in a window with Direct3D 11.
#include <d3d11.h>

#include <cstring>

#include "direct3d.hpp"

namespace {

struct Device {
  ComPtr<ID3D11Device> device;
  ComPtr<ID3D11DeviceContext> context;

  ComPtr<ID3D11Buffer> buffer(const D3D11_BUFFER_DESC& description, const void* contents) const {
    const D3D11_SUBRESOURCE_DATA data{contents};
    ComPtr<ID3D11Buffer> result;
    check(device->CreateBuffer(&description, contents ? &data : nullptr, &result));
    return result;
  }

  ComPtr<ID3D11Texture2D> texture(UINT width, UINT height, UINT levels, DXGI_FORMAT format, UINT uses) const {
    D3D11_TEXTURE2D_DESC description{width, height, levels, 1, format, {1, 0}, D3D11_USAGE_DEFAULT, uses};
    if (uses == 0) {
      description.Usage = D3D11_USAGE_STAGING;
      description.CPUAccessFlags = D3D11_CPU_ACCESS_READ;
    }
    ComPtr<ID3D11Texture2D> result;
    check(device->CreateTexture2D(&description, nullptr, &result));
    return result;
  }

  ComPtr<ID3D11DepthStencilView> depthView(ID3D11Resource* image) const {
    const D3D11_DEPTH_STENCIL_VIEW_DESC description{DXGI_FORMAT_D32_FLOAT, D3D11_DSV_DIMENSION_TEXTURE2D};
    ComPtr<ID3D11DepthStencilView> result;
    check(device->CreateDepthStencilView(image, &description, &result));
    return result;
  }

  ComPtr<ID3D11ShaderResourceView> shaderView(ID3D11Resource* image, DXGI_FORMAT format) const {
    const D3D11_SHADER_RESOURCE_VIEW_DESC description{
        .Format = format, .ViewDimension = D3D11_SRV_DIMENSION_TEXTURE2D, .Texture2D = {0, UINT(-1)}};
    ComPtr<ID3D11ShaderResourceView> result;
    check(device->CreateShaderResourceView(image, &description, &result));
    return result;
  }

  ComPtr<ID3D11VertexShader> vertexShader(ID3DBlob* code) const {
    ComPtr<ID3D11VertexShader> result;
    check(device->CreateVertexShader(code->GetBufferPointer(), code->GetBufferSize(), nullptr, &result));
    return result;
  }

  void bindSampler(UINT slot, D3D11_FILTER filter, D3D11_TEXTURE_ADDRESS_MODE mode) const {
    const D3D11_SAMPLER_DESC description{filter, mode, mode, mode, 0, 1, D3D11_COMPARISON_LESS, {}, 0, 100};
    ComPtr<ID3D11SamplerState> sampler;
    check(device->CreateSamplerState(&description, &sampler));
    context->PSSetSamplers(slot, 1, sampler.GetAddressOf());
  }

  void bindMesh(const Mesh& mesh, ID3DBlob* vertexCode) const {
    const D3D11_INPUT_ELEMENT_DESC elements[] = {{"TEXCOORD", 0, DXGI_FORMAT_R32G32B32_FLOAT, 0, 0},
                                                 {"TEXCOORD", 1, DXGI_FORMAT_R32G32B32_FLOAT, 0, 12},
                                                 {"TEXCOORD", 2, DXGI_FORMAT_R32G32_FLOAT, 0, 24}};
    ComPtr<ID3D11InputLayout> layout;
    check(device->CreateInputLayout(elements, 3, vertexCode->GetBufferPointer(), vertexCode->GetBufferSize(), &layout));
    const auto vertices =
        buffer({mesh.vertexBytes(), D3D11_USAGE_IMMUTABLE, D3D11_BIND_VERTEX_BUFFER}, mesh.vertices.data());
    const auto indices =
        buffer({mesh.indexBytes(), D3D11_USAGE_IMMUTABLE, D3D11_BIND_INDEX_BUFFER}, mesh.indices.data());
    const UINT stride = sizeof(Vertex);
    const UINT offset = 0;
    context->IASetInputLayout(layout.Get());
    context->IASetVertexBuffers(0, 1, vertices.GetAddressOf(), &stride, &offset);
    context->IASetIndexBuffer(indices.Get(), DXGI_FORMAT_R32_UINT, 0);
    context->IASetPrimitiveTopology(D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
  }

  void save(ID3D11Resource* image) const {
    const auto staging = texture(kWidth, kHeight, 1, kColourFormat, 0);
    context->CopyResource(staging.Get(), image);
    D3D11_MAPPED_SUBRESOURCE mapped;
    check(context->Map(staging.Get(), 0, D3D11_MAP_READ, 0, &mapped));
    check(mapped.RowPitch == 4 * kWidth ? S_OK : E_UNEXPECTED);
    savePicture(mapped.pData);
    context->Unmap(staging.Get(), 0);
  }
};

}  // namespace

int main() {
  const Display display;
  Device d3d;
  const D3D_FEATURE_LEVEL level = D3D_FEATURE_LEVEL_11_0;
  check(D3D11CreateDevice(display.adapter.Get(), D3D_DRIVER_TYPE_UNKNOWN, nullptr, 0, &level, 1, D3D11_SDK_VERSION,
                          &d3d.device, nullptr, &d3d.context));
  ID3D11DeviceContext* context = d3d.context.Get();
  const auto swapChain = display.openWindow(d3d.device.Get());
  ComPtr<ID3D11Texture2D> backBuffer;
  ComPtr<ID3D11RenderTargetView> target;
  check(swapChain->GetBuffer(0, IID_PPV_ARGS(&backBuffer)));
  check(d3d.device->CreateRenderTargetView(backBuffer.Get(), nullptr, &target));

  const auto depth =
      d3d.depthView(d3d.texture(kWidth, kHeight, 1, DXGI_FORMAT_D32_FLOAT, D3D11_BIND_DEPTH_STENCIL).Get());
  const auto shadowMap = d3d.texture(kShadowSize, kShadowSize, 1, DXGI_FORMAT_R32_TYPELESS,
                                     D3D11_BIND_DEPTH_STENCIL | D3D11_BIND_SHADER_RESOURCE);
  const auto shadowTarget = d3d.depthView(shadowMap.Get());
  const auto shadowView = d3d.shaderView(shadowMap.Get(), DXGI_FORMAT_R32_FLOAT);
  const auto pattern =
      d3d.texture(kPatternSize, kPatternSize, kPatternLevels, kColourFormat, D3D11_BIND_SHADER_RESOURCE);
  for (UINT i = 0; i < kPatternLevels; ++i) {
    context->UpdateSubresource(pattern.Get(), i, nullptr, patternLevel(i).data(), 4 * (kPatternSize >> i), 0);
  }
  context->PSSetShaderResources(0, 1, d3d.shaderView(pattern.Get(), kColourFormat).GetAddressOf());
  d3d.bindSampler(0, D3D11_FILTER_MIN_MAG_MIP_LINEAR, D3D11_TEXTURE_ADDRESS_WRAP);
  d3d.bindSampler(1, D3D11_FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT, D3D11_TEXTURE_ADDRESS_CLAMP);

  const auto projectCode = compile("project", "vs_5_0");
  const auto shadeCode = compile("shade", "ps_5_0");
  const auto project = d3d.vertexShader(projectCode.Get());
  const auto castShadow = d3d.vertexShader(compile("castShadow", "vs_5_0").Get());
  ComPtr<ID3D11PixelShader> shade;
  check(d3d.device->CreatePixelShader(shadeCode->GetBufferPointer(), shadeCode->GetBufferSize(), nullptr, &shade));
  const Mesh mesh;
  d3d.bindMesh(mesh, projectCode.Get());
  const auto uniforms =
      d3d.buffer({sizeof(Constants), D3D11_USAGE_DYNAMIC, D3D11_BIND_CONSTANT_BUFFER, D3D11_CPU_ACCESS_WRITE}, nullptr);
  context->VSSetConstantBuffers(0, 1, uniforms.GetAddressOf());

  const auto drawPass = [&](int frame, const D3D11_VIEWPORT& viewport, ID3D11DepthStencilView* depthTarget) {
    context->RSSetViewports(1, &viewport);
    context->ClearDepthStencilView(depthTarget, D3D11_CLEAR_DEPTH, 1, 0);
    forEachDraw(mesh, frame, [&](const Constants& constants, UINT count, UINT first) {
      D3D11_MAPPED_SUBRESOURCE mapped;
      check(context->Map(uniforms.Get(), 0, D3D11_MAP_WRITE_DISCARD, 0, &mapped));
      std::memcpy(mapped.pData, &constants, sizeof constants);
      context->Unmap(uniforms.Get(), 0);
      context->DrawIndexed(count, first, 0);
    });
  };
  const auto drawFrame = [&](int frame) {
    ID3D11ShaderResourceView* none = nullptr;
    context->PSSetShaderResources(1, 1, &none);
    context->OMSetRenderTargets(0, nullptr, shadowTarget.Get());
    context->VSSetShader(castShadow.Get(), nullptr, 0);
    context->PSSetShader(nullptr, nullptr, 0);
    drawPass(frame, {0, 0, kShadowSize, kShadowSize, 0, 1}, shadowTarget.Get());

    context->OMSetRenderTargets(1, target.GetAddressOf(), depth.Get());
    context->PSSetShaderResources(1, 1, shadowView.GetAddressOf());
    context->VSSetShader(project.Get(), nullptr, 0);
    context->PSSetShader(shade.Get(), nullptr, 0);
    context->ClearRenderTargetView(target.Get(), kSky);
    drawPass(frame, {0, 0, kWidth, kHeight, 0, 1}, depth.Get());
    if (frame == 0) d3d.save(backBuffer.Get());
    check(swapChain->Present(0, 0));
  };
  drawFrame(0);
  reportRate(display.adapterName().c_str(), drawFrame);
}
