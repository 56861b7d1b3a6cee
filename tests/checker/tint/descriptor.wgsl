@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@group(0) @binding(1) var<storage, read> is_faulty: u32;
@group(0) @binding(2) var<storage, read> unbound: u32;

@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) id: u32) {
  if (is_faulty != 0) { o[id] = unbound; }
}
