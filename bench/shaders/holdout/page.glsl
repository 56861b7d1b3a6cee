// The flat scenes are laid out on a page of 1280x720 units, whatever the size of the picture.
vec4 onPage(vec2 position) { return vec4(position / vec2(640.0, 360.0) - 1.0, 0.0, 1.0); }
