"""Clients that draw a scene from scenes/. Each gives one fixed frame, to compare with a peer's, and its speed."""

import base64
import os
import shutil
import time
from pathlib import Path
from typing import Callable, NamedTuple

import pictures
import programs
from session import HERE, Missing, Session, find, wait_for

SCENES = HERE / "scenes"


class Drawing(NamedTuple):
    picture: bytes
    frames_a_second: float


DRAWINGS: dict[str, Callable[[Session], Drawing]] = {}


def drawing(function: Callable[[Session], Drawing]) -> Callable[[Session], Drawing]:
    DRAWINGS[function.__name__.replace("_", "-")] = function
    return function


def result(session: Session, report: str, device_pattern: str = "") -> Drawing:
    """A scene leaves picture.ppm and prints its rate. The pattern, or --require, shows which renderer it used."""
    find(device_pattern, report)
    rate = float(find(r"RESULT rate=([\d.]+)", report))
    file = session.folder / "picture.ppm"
    picture = file.read_bytes()
    file.unlink()
    return Drawing(picture, rate)


def python_with(package: str, session: Session) -> str:
    python = os.environ.get(f"{package.upper()}_PYTHON", "python3")
    if "None" in session.run([python, "-c", f"import importlib.util as u; print(u.find_spec('{package}'))"]).split():
        raise Missing(f"{python} has no {package}; {package.upper()}_PYTHON names another Python")
    return python


def web_page(session: Session, package: str, page: str) -> Drawing:
    folders = [Path(folder) / package for folder in os.environ.get("NODE_PATH", "").split(os.pathsep)]
    library = next(filter(Path.is_dir, folders), None)
    if not library:
        raise Missing(f"npm's {package} is not on the NODE_PATH")
    (session.folder / package).unlink(missing_ok=True)
    (session.folder / package).symlink_to(library.absolute())
    for name in (page, "page.js"):
        shutil.copy(SCENES / name, session.folder)
    report = programs.webgl_page(session, page=session.folder / page)
    (session.folder / "picture.ppm").write_bytes(base64.b64decode(find(r"PICTURE ([\w+/=]+)", report)))
    return result(session, report, f"RESULT .*{session.device}")


def direct3d(session: Session, version: int, **settings: str) -> str:
    name = f"direct3d{version}"
    if not (session.folder / f"{name}.exe").exists():
        session.run(["x86_64-w64-mingw32-g++", "-std=c++20", "-O1", "-static", str(SCENES / f"{name}.cc"), "-o", name,
                     f"-ld3d{version}", "-ld3dcompiler", "-ldxgi", "-ldxguid"])
    shutil.copy(SCENES / "rings.hlsl", session.folder)
    return programs.wine(session, f"{name}.exe", **settings)


@drawing
def quick3d(session: Session) -> Drawing:
    report = session.run(["qml6", str(SCENES / "quick3d.qml")], DISPLAY=session.display, QSG_INFO="1",
                         QSG_NO_VSYNC="1", QT_FORCE_STDERR_LOGGING="1")
    return result(session, report, session.device)


@drawing
def pygfx(session: Session) -> Drawing:
    report = session.run([python_with("pygfx", session), str(SCENES / "pygfx_scene.py")], "--wgpu")
    return result(session, report, f"RESULT .*{session.device}.*Vulkan")


@drawing
def babylon(session: Session) -> Drawing:
    return web_page(session, "babylonjs", "babylon.html")


@drawing
def three(session: Session) -> Drawing:
    return web_page(session, "three", "three.html")


@drawing
def mujoco(session: Session) -> Drawing:
    report = session.run([python_with("mujoco", session), str(SCENES / "mujoco_scene.py")], "--gl", MUJOCO_GL="egl")
    return result(session, report, f"RESULT .*zink.*{session.device}")


@drawing
def mpv(session: Session) -> Drawing:
    report = session.run(["mpv", "--no-config", "--vo=gpu-next", "--gpu-context=x11vk", "--vulkan-swap-mode=immediate",
                          f"--vulkan-device={session.full_device_name}", "--geometry=1280x720", "--osc=no", "--pause",
                          "--untimed", f"--script={SCENES / 'player.lua'}", "--msg-level=vo=v",
                          "av://lavfi:testsrc2=s=854x480"], DISPLAY=session.display)
    return result(session, report, f"Device Name: {session.device}")


@drawing
def sdl(session: Session) -> Drawing:
    if not (session.folder / "sdl_gpu").exists():
        if "sdl3" not in session.run(["pkg-config", "--list-all"]).split():
            raise Missing("pkg-config knows no sdl3")
        for name, stage in {"castShadow": "vert", "project": "vert", "onlyDepth": "frag", "shade": "frag"}.items():
            session.run(["glslangValidator", "-V", "-D", "-DSDL", "-S", stage, "-e", name, "-o", f"{name}.spv",
                         str(SCENES / "rings.hlsl")])
        session.run(["c++", "-std=c++20", "-O1", str(SCENES / "sdl_gpu.cc"), "-o", "sdl_gpu",
                     *session.run(["pkg-config", "--cflags", "--libs", "sdl3"]).split()])
    report = session.run([str(session.folder / "sdl_gpu")], DISPLAY=session.display)
    return result(session, report, f"Vulkan Device: {session.device}")


@drawing
def dxvk(session: Session) -> Drawing:
    folder = Path(os.environ.get("DXVK_DIR", "/usr/lib/dxvk/wine64"))
    for name in ("d3d11.dll", "dxgi.dll"):
        library = next(filter(Path.exists, (folder / name, folder / f"{name}.so")), None)
        if not library:
            raise Missing(f"there is no {name} in {folder}; DXVK_DIR names another folder")
        shutil.copy(library, session.folder / name)
    return result(session, direct3d(session, 11, native="d3d11,dxgi"), f"(?s)DXVK: .*RESULT .* on {session.device}")


@drawing
def wined3d(session: Session) -> Drawing:
    return result(session, direct3d(session, 11))


@drawing
def direct3d12(session: Session) -> Drawing:
    return result(session, direct3d(session, 12))


def kart_race(session: Session, renderer: str) -> Drawing:
    """A kart waits at the start. The game's own "Average FPS" counts steps of its physics, not frames."""
    command = ["supertuxkart", f"--render-driver={renderer}", "--no-start-screen", "--track=sandtrack", "--no-sound",
               "--screensize=1280x720", "--windowed", "--numkarts=1", "--race-now", "--seed=1"]
    shots: list[bytes] = []

    def camera_rests() -> bool:
        time.sleep(1)
        shot = pictures.coarse_view(session.screen_bytes(), 320, 180, 1280, 720)
        red, green, blue = shot[-3 * 640 // pictures.BLOCK:][:3]
        if min(red, green) > blue + 30 and shot not in shots:  # A new frame, with sand at the bottom.
            shots.append(shot)
        return len(shots) > 2 and not pictures.mismatch(shots[-3], shots[-1])

    with session.background(command, "--gl", DISPLAY=session.display, HOME=str(session.folder)) as game:
        wait_for(camera_rests, game, "the start of a race")
        rate = session.changes_a_second(row=212)  # It crosses the race's clock.
    find(session.device, session.log("supertuxkart"))
    return Drawing(shots[-1], rate)


@drawing
def supertuxkart(session: Session) -> Drawing:
    return kart_race(session, "vulkan")


@drawing
def supertuxkart_zink(session: Session) -> Drawing:
    return kart_race(session, "gl")


def blender(session: Session, engine: str) -> Drawing:
    """Without a display, Blender 4.3 makes an OpenGL context for its Vulkan back end, and crashes on any driver."""
    report = session.run(["blender", "--background", "--factory-startup", "--gpu-backend", "vulkan", "--engine", engine,
                          "--python-use-system-env", "--python-exit-code", "1", "--python",
                          str(SCENES / "blender_scene.py")], "--require", DISPLAY=session.display,
                         PYTHONPATH=str(SCENES))
    return result(session, report)


@drawing
def blender_workbench(session: Session) -> Drawing:
    return blender(session, "BLENDER_WORKBENCH")


@drawing
def blender_eevee(session: Session) -> Drawing:
    return blender(session, "BLENDER_EEVEE_NEXT")
