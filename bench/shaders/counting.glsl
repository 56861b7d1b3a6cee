// Kernels that boil many values down to a few totals, which start at zero.
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) buffer Totals { uint totals[]; };
layout(push_constant) uniform Size { uint count; };
