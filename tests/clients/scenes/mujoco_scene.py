"""Draws a camera's view of falling bodies with MuJoCo, with shadows, a reflecting floor and multisampling."""

import importlib
from typing import Any

import frames

# They are in an environment of their own, where the type checker does not look.
mujoco, gl = (importlib.import_module(name) for name in ("mujoco", "OpenGL.GL"))

SHAPES = ["sphere", "box", "capsule", "cylinder", "ellipsoid"]
BODIES = "".join(f"""
    <body pos="{index % 6 * 0.5 - 1.25} {index // 6 * 0.5 - 1} {0.3 + index % 4 / 10}" euler="{index * 20} 30 0">
      <freejoint/>
      <geom type="{SHAPES[index % 5]}" size="0.12 0.16 0.1" rgba="{index % 3 / 2} {index / 30} {index % 7 / 6} 1"/>
    </body>""" for index in range(30))
MODEL = f"""
<mujoco>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.4 0.6 0.8" rgb2="0 0 0.2" width="256" height="256"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1="0.2 0.3 0.4" rgb2="0.6 0.6 0.6" width="256" height="256"/>
    <material name="floor" texture="tiles" texrepeat="6 6" reflectance="0.2"/>
  </asset>
  <worldbody>
    <light pos="1 -1 4" dir="-1 1 -4"/>
    <camera name="eye" pos="0 -3.5 1.6" euler="70 0 0"/>
    <geom type="plane" size="3 3 0.1" material="floor"/>
    {BODIES}
  </worldbody>
</mujoco>"""


def main() -> None:
    model = mujoco.MjModel.from_xml_string(MODEL)
    data = mujoco.MjData(model)
    with mujoco.Renderer(model, 480, 640) as renderer:
        def draw_frame(_: int) -> Any:
            mujoco.mj_step(model, data)
            renderer.update_scene(data, "eye")
            return renderer.render()

        frames.report(draw_frame, str(gl.glGetString(gl.GL_RENDERER)))


if __name__ == "__main__":
    main()
