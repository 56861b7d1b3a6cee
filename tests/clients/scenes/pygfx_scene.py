"""Draws lit meshes, a line, points and text with pygfx, off screen."""

import importlib
from typing import Any

import frames

# They are in an environment of their own, where the type checker does not look.
numpy, gfx, offscreen = (importlib.import_module(name) for name in ("numpy", "pygfx", "rendercanvas.offscreen"))


def main() -> None:
    canvas = offscreen.RenderCanvas(size=(960, 540))
    renderer = gfx.WgpuRenderer(canvas)
    random = numpy.random.default_rng(1)
    scene = gfx.Scene()
    scene.add(gfx.Background.from_color("#246", "#012"), gfx.AmbientLight(), gfx.DirectionalLight())
    knot = gfx.torus_knot_geometry(1, 0.3, 128, 16)
    for index in range(8):
        material = gfx.MeshStandardMaterial(roughness=0.4) if index % 2 else gfx.MeshPhongMaterial(color="orange")
        mesh = gfx.Mesh(knot, material)
        mesh.local.position = (index % 4 * 4 - 6, index // 4 * 4 - 2, 0)
        scene.add(mesh)
    walk = random.normal(0, 0.1, (2000, 3)).cumsum(axis=0).astype("float32")
    scene.add(gfx.Line(gfx.Geometry(positions=walk), gfx.LineMaterial(thickness=3, aa=True)))
    cloud = random.normal(0, 4, (5000, 3)).astype("float32")
    scene.add(gfx.Points(gfx.Geometry(positions=cloud), gfx.PointsMaterial(size=5, color="cyan")))
    scene.add(gfx.Text(text="The quick brown fox", font_size=40, screen_space=True))
    camera = gfx.PerspectiveCamera(50, 16 / 9)
    camera.local.z = 14
    canvas.request_draw(lambda: renderer.render(scene, camera))

    def draw_frame(frame: int) -> Any:
        scene.local.euler_y = frame / 100
        return numpy.asarray(canvas.draw())

    frames.report(draw_frame, renderer.device.adapter.summary)


if __name__ == "__main__":
    main()
