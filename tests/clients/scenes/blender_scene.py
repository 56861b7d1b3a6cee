"""Renders a few lit shapes in Blender, with the engine that its command line chose."""

import importlib
from pathlib import Path
from typing import Any

import frames

# They are Blender's own, where the type checker does not look.
bpy, numpy = (importlib.import_module(name) for name in ("bpy", "numpy"))

WIDTH, HEIGHT = 640, 360


def add_shapes() -> None:
    """Beside the cube, the light and the camera of the factory settings."""
    bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, -1))
    for index, place in enumerate([(0, -3, 0), (3, 0, 0), (0, 3, 0), (-3, -1, 0)]):
        (bpy.ops.mesh.primitive_monkey_add if index % 2 else bpy.ops.mesh.primitive_uv_sphere_add)(location=place)
        bpy.ops.object.shade_smooth()
        material = bpy.data.materials.new("paint")
        material.diffuse_color = (index / 3, 0.4, 1 - index / 3, 1)
        material.metallic = index // 2
        material.roughness = 0.3
        bpy.context.object.data.materials.append(material)


def main() -> None:
    add_shapes()
    scene = bpy.context.scene
    scene.eevee.taa_render_samples = 4
    scene.display.shading.show_shadows = scene.display.shading.show_cavity = True
    scene.render.resolution_x, scene.render.resolution_y = WIDTH, HEIGHT
    scene.render.image_settings.file_format = "TARGA_RAW"
    scene.render.image_settings.color_mode = "RGB"
    scene.render.filepath = str(Path("render.tga").absolute())

    def draw_frame(_: int) -> Any:
        bpy.ops.render.render(write_still=True)
        bottom_up_bgr = numpy.fromfile("render.tga", "uint8", WIDTH * HEIGHT * 3, offset=18)
        return bottom_up_bgr.reshape(HEIGHT, WIDTH, 3)[::-1, :, ::-1]

    frames.report(draw_frame)


if __name__ == "__main__":
    main()
