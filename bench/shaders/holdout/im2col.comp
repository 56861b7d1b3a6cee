#version 450

// Lays each pixel's padded neighbourhood out as a row, so that a convolution becomes a matrix product.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Input { float planes[]; };
layout(binding = 1) writeonly buffer Output { float rows[]; };
layout(binding = 2) uniform Shape { int size, channels, window, padding; };

void main() {
  int index = int(gl_GlobalInvocationID.x);
  int taps = window * window;
  int pixel = index / (taps * channels);
  if (pixel >= size * size) return;
  int channel = index / taps % channels;
  int x = pixel % size + index % window - padding;
  int y = pixel / size + index % taps / window - padding;
  if (x < 0 || y < 0 || x >= size || y >= size) {
    rows[index] = 0.0;
  } else {
    rows[index] = planes[(channel * size + y) * size + x];
  }
}
