#version 450

// The Levenshtein distance from a query to each word of a dictionary. A word is 32 bytes: a length, then letters.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Dictionary { uint words[]; };
layout(binding = 1) writeonly buffer Output { uint distances[]; };
layout(push_constant) uniform Search { uint query; };

uint byteOf(uint word, uint i) { return bitfieldExtract(words[word * 8 + i / 4], int(i % 4) * 8, 8); }

void main() {
  uint word = gl_GlobalInvocationID.x;
  uint size = byteOf(word, 0);
  uint row[32];
  for (uint j = 0; j <= size; ++j) row[j] = j;
  for (uint i = 1; i <= byteOf(query, 0); ++i) {
    uint letter = byteOf(query, i);
    uint diagonal = row[0];
    row[0] = i;
    for (uint j = 1; j <= size; ++j) {
      uint above = row[j];
      row[j] = min(min(above, row[j - 1]) + 1, diagonal + (letter == byteOf(word, j) ? 0 : 1));
      diagonal = above;
    }
  }
  distances[word] = row[size];
}
