@group(0) @binding(0) var<storage, read_write> o: array<u32>;
@group(0) @binding(1) var<storage, read> is_faulty: u32;
struct Pair { first: array<u32, 4>, second: u32 }
var<private> pair: Pair;

@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) id: u32) {
  pair.first[id % (4 + is_faulty)] = 1;
  o[id] = pair.second;
}
