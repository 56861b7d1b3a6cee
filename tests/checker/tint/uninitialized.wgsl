@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@group(0) @binding(1) var<storage, read> is_faulty: u32;
var<workgroup> tile: array<u32, 64>;

@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) id: u32) {
  if (id < 60) { tile[id] = id; }
  workgroupBarrier();
  let copy = tile[63 - id];
  if (id >= 4 - is_faulty) { o[id] = copy; }
}
