#pragma once
// What the Direct3D 11 and 12 programs share: errors, shaders, a window and its swap chain.

#include <d3dcompiler.h>
#include <dxgi1_4.h>
#include <wrl/client.h>

#include <cstdlib>
#include <source_location>
#include <string>

#include "rings.hpp"

using Microsoft::WRL::ComPtr;

constexpr DXGI_FORMAT kColourFormat = DXGI_FORMAT_R8G8B8A8_UNORM;

inline void check(HRESULT result, std::source_location where = std::source_location::current()) {
  if (SUCCEEDED(result)) return;
  std::printf("%s:%u: error %lx\n", where.file_name(), unsigned(where.line()), result);
  std::exit(1);
}

inline ComPtr<ID3DBlob> compile(const char* entryPoint, const char* profile) {
  ComPtr<ID3DBlob> code;
  ComPtr<ID3DBlob> messages;
  const HRESULT result =
      D3DCompileFromFile(L"rings.hlsl", nullptr, nullptr, entryPoint, profile, 0, 0, &code, &messages);
  if (messages) std::puts(static_cast<const char*>(messages->GetBufferPointer()));
  check(result);
  return code;
}

struct Display {
  ComPtr<IDXGIFactory2> factory;
  ComPtr<IDXGIAdapter> adapter;

  Display() {
    check(CreateDXGIFactory1(IID_PPV_ARGS(&factory)));
    check(factory->EnumAdapters(0, &adapter));
  }

  [[nodiscard]] std::string adapterName() const {
    DXGI_ADAPTER_DESC description;
    check(adapter->GetDesc(&description));
    const std::wstring name = description.Description;
    return {name.begin(), name.end()};
  }

  /// `presenter` is a Direct3D 11 device or a Direct3D 12 queue.
  ComPtr<IDXGISwapChain1> openWindow(IUnknown* presenter) const {
    HWND window = CreateWindowA("static", "Rings", WS_POPUP | WS_VISIBLE, 0, 0, kWidth, kHeight, {}, {}, {}, {});
    const DXGI_SWAP_CHAIN_DESC1 description{.Width = kWidth,
                                            .Height = kHeight,
                                            .Format = kColourFormat,
                                            .SampleDesc = {1, 0},
                                            .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                            .BufferCount = 2,
                                            .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD};
    ComPtr<IDXGISwapChain1> swapChain;
    check(factory->CreateSwapChainForHwnd(presenter, window, &description, nullptr, nullptr, &swapChain));
    return swapChain;
  }
};
