@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@group(0) @binding(1) var<storage, read> is_faulty: u32;

@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) id: u32) {
  o[id] = id;
  if (is_faulty != 0) { workgroupBarrier(); } else { storageBarrier(); }
  o[64 + id] = o[63 - id];
}
