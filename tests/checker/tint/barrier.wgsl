enable chromium_disable_uniformity_analysis;
@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@group(0) @binding(1) var<storage, read> is_faulty: u32;

@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) id: u32) {
  if (id < 64 - is_faulty) { workgroupBarrier(); }
  o[id] = id;
}
