#version 460
#extension GL_EXT_shader_realtime_clock : require

void main() { clockRealtime2x32EXT(); }
