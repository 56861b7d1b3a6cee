// Arithmetic in bulk, like that of a generated material. A round turns a vector, so errors do not grow, and has
// constants of its own.
#define ROUND                                                   \
  k += 0.003;                                                   \
  v = v * (1.0 - k * k * 0.5) + v.yxwz * vec4(k, -k, -k, k);    \
  sum += max(v.zwxy * v, vec4(k * 0.1)) - abs(v) * 0.4;
#define TIMES4(code) code code code code
