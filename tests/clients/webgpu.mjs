// A compute job and a draw through WebGPU, in a browser, in Deno (wgpu) or in Node with npm's webgpu (Dawn).
const SHADERS = `
  @group(0) @binding(0) var<storage, read_write> squares: array<u32>;
  var<workgroup> exchange: array<u32, 64>;

  @compute @workgroup_size(64)
  fn square(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    exchange[lane] = id.x * id.x;
    workgroupBarrier();
    squares[id.x] = exchange[63 - lane];
  }

  @vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    var corners = array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 0));
    return vec4f(corners[index], 0, 1);
  }

  @fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }`;

async function findGpu() {
  if (globalThis.navigator?.gpu) return navigator.gpu;
  const require = (await import('node:module')).createRequire(import.meta.url);
  try {
    const dawn = await import(require.resolve('webgpu'));
    Object.assign(globalThis, dawn.globals);
    return dawn.create([]);
  } catch (error) {
    if (error.code !== 'MODULE_NOT_FOUND') throw error;
  }
}

// `record` gets an encoder, and the buffer to copy its result to.
async function wordsFrom(device, size, record) {
  const result = device.createBuffer({ size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  record(encoder, result);
  device.queue.submit([encoder.finish()]);
  await result.mapAsync(GPUMapMode.READ);
  return new Uint32Array(result.getMappedRange());
}

function compute(device, module) {
  const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module, entryPoint: 'square' } });
  const buffer = device.createBuffer({ size: 4096, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC });
  const entries = [{ binding: 0, resource: { buffer } }];
  return wordsFrom(device, 4096, (encoder, result) => {
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(16);
    pass.end();
    encoder.copyBufferToBuffer(buffer, 0, result, 0, 4096);
  });
}

function draw(device, module) {
  const format = 'rgba8unorm';
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
  const texture = device.createTexture({ size: [64, 64], format, usage });
  const pipeline = device.createRenderPipeline({
    layout: 'auto',
    vertex: { module, entryPoint: 'corner' },
    fragment: { module, entryPoint: 'red', targets: [{ format }] },
  });
  return wordsFrom(device, 64 * 256, (encoder, buffer) => {
    const colorAttachments = [{ view: texture.createView(), loadOp: 'clear', storeOp: 'store' }];
    const pass = encoder.beginRenderPass({ colorAttachments });
    pass.setPipeline(pipeline);
    pass.draw(3);
    pass.end();
    encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 256 }, [64, 64]);
  });
}

async function report(gpu) {
  if (!gpu) return 'no package named webgpu';
  const adapter = await gpu.requestAdapter();
  if (!adapter) return 'no adapter';
  const device = await adapter.requestDevice();
  const module = device.createShaderModule({ code: SHADERS });
  const sum = (await compute(device, module)).reduce((a, b) => a + b);
  const red = (await draw(device, module)).filter((pixel) => pixel === 0xff0000ff).length;
  device.destroy();
  return `sum=${sum} red=${red} on ${adapter.info.device} ${adapter.info.description}`;
}

const gpu = await findGpu();
console.log(await report(gpu));
