"""One function for each client. It raises unless the client gives its right result on the driver's device."""

import shutil
from typing import Callable

import programs
from session import HERE, Missing, Pixel, Session, bgrx_pixels, expect, find, wait_for

CHECKS: dict[str, Callable[[Session], None]] = {}
TEST_VIDEO = ["-f", "lavfi", "-i", "testsrc2=s=256x256:d=0.2"]
WEBGPU_RESULT = "sum=357389824 red=1024"
GTK_NODES = """
linear-gradient { bounds: 0 0 300 200; start: 0 0; end: 300 200; stops: 0 #f80, 1 #08f; }
blur { blur: 6; child: color { bounds: 30 30 80 80; color: white; } }
rounded-clip { clip: 150 40 120 120 / 30; child: color { bounds: 150 40 120 120; color: #0008; } }
text { font: "Sans 24"; glyphs: "Vulkan"; offset: 30 180; color: black; }
"""


def check(function: Callable[[Session], None]) -> Callable[[Session], None]:
    CHECKS[function.__name__.replace("_", "-")] = function
    return function


def shows_cube(pixels: list[Pixel]) -> bool:
    """vkcube's grey background, and the teal logo of its texture in many shades."""
    teal = [(red, green, blue) for red, green, blue in pixels if min(green, blue) > red + 25]
    return pixels.count((51, 51, 51)) + pixels.count((124, 124, 124)) > 10_000 and len(set(teal)) > 50


def shows_gears(pixels: list[Pixel]) -> bool:
    return all(sum(pixel[channel] > 2 * (sum(pixel) - pixel[channel]) + 20 for pixel in pixels) > 200
               for channel in range(3))


def expect_alike(session: Session, first: str, second: str, decibels: float) -> None:
    report = session.run(["ffmpeg", "-i", first, "-i", second, "-lavfi", "psnr", "-f", "null", "-"])
    psnr = find(r"average:(\S+)", report)
    expect(float(psnr) >= decibels, f"{first} and {second} differ: PSNR {psnr} dB")


@check
def vulkaninfo(session: Session) -> None:
    find("VK_KHR_xcb_surface", session.run(["vulkaninfo", "--show-formats"], DISPLAY=session.display))


@check
def vkcube(session: Session) -> None:
    find(session.device, session.run(["vkcube", "--c", "10"], DISPLAY=session.display))
    with session.background(["vkcube"], DISPLAY=session.display) as process:
        wait_for(lambda: shows_cube(session.screen()), process, "a cube on the screen")


@check
def vkcube_wayland(session: Session) -> None:
    compositor = ["weston", "--backend=headless-backend.so", "--use-pixman", "--socket=wayland", "--idle-time=0"]
    with session.background(compositor) as process:
        wait_for((session.folder / "wayland").exists, process, "weston")
        find(session.device, session.run(["vkcube-wayland", "--c", "20"], WAYLAND_DISPLAY="wayland"))


@check
def gfxreconstruct(session: Session) -> None:
    session.run(["gfxrecon-info", "--version"])
    session.run(["vkcube", "--c", "10"], DISPLAY=session.display, VK_INSTANCE_LAYERS="VK_LAYER_LUNARG_gfxreconstruct",
                GFXRECON_CAPTURE_FILE="cube.gfxr", GFXRECON_CAPTURE_FILE_TIMESTAMP="false")
    session.run(["gfxrecon-replay", "--screenshots", "5", "--screenshot-prefix", "replay", "cube.gfxr"],
                "--require", DISPLAY=session.display)
    bitmap = (session.folder / "replay_frame_5.bmp").read_bytes()
    expect(shows_cube(bgrx_pixels(bitmap[54:])), "the replayed frame shows no cube")


@check
def zink(session: Session) -> None:
    report = programs.zink(session, "glxinfo", "-B")
    find(f"renderer string: zink.*{session.device}", report)
    find(r"core profile version string: 4\.6", report)


@check
def glmark2(session: Session) -> None:
    report = programs.zink(session, "glmark2", "--validate")
    find(f"zink.*{session.device}", report)
    failures = [line for line in report.splitlines() if "Validation: Failure" in line]
    expect(not failures and report.count("Validation: Success") >= 27, "\n".join(failures) or report[-600:])


@check
def vkd3d(session: Session) -> None:
    with session.background(["vkd3d-gears"], DISPLAY=session.display) as process:
        wait_for(lambda: shows_gears(session.screen()), process, "three gears on the screen")


@check
def dawn(session: Session) -> None:
    report = session.run(["node", str(HERE / "webgpu.mjs")])
    if "no package" in report:
        raise Missing("npm's webgpu is not on the NODE_PATH")
    find(f"{WEBGPU_RESULT}.*(?i:{session.device})", report)


@check
def wgpu(session: Session) -> None:
    report = session.run(["deno", "run", "--unstable-webgpu", str(HERE / "webgpu.mjs")], "--wgpu",
                         DENO_NO_UPDATE_CHECK="1")
    find(f"{WEBGPU_RESULT}.*{session.device}", report)


@check
def chromium(session: Session) -> None:
    find(f"RESULT red=1024 .*{session.device}", programs.webgl_page(session))


@check
def chromium_webgpu(session: Session) -> None:
    report = programs.webgpu_page(session)
    find(f"{WEBGPU_RESULT}.*{session.device}", report)
    find("RESULT canvas=4096", report)


def expect_filter(session: Session, vulkan: str, plain: str, decibels: float) -> None:
    inner = ",crop=iw-32:ih-32"  # Vulkan's filters and the plain ones treat the border differently.
    report = programs.ffmpeg(session, *TEST_VIDEO, "-vf", programs.on_device(vulkan) + inner, "-c:v", "png", "a.mkv")
    find(session.device, report)
    session.run(["ffmpeg", "-y", *TEST_VIDEO, "-vf", f"format=rgba,{plain}{inner}", "-c:v", "png", "b.mkv"])
    expect_alike(session, "a.mkv", "b.mkv", decibels)


@check
def ffmpeg(session: Session) -> None:
    expect_filter(session, "transpose_vulkan", "transpose", float("inf"))
    expect_filter(session, "scale_vulkan=512:512", "scale=512:512:flags=bilinear", 50)
    expect_filter(session, "gblur_vulkan=sigma=2", "gblur=sigma=2:steps=4", 35)


@check
def libplacebo(session: Session) -> None:
    expect_filter(session, "libplacebo=w=512:h=512", "scale=512:512", 28)


@check
def ffv1(session: Session) -> None:
    if "ffv1_vulkan" not in session.run(["ffmpeg", "-encoders"]):
        raise Missing("this ffmpeg has no ffv1_vulkan")
    programs.ffmpeg(session, *TEST_VIDEO, "-vf", "format=yuv444p,hwupload", "-c:v", "ffv1_vulkan", "a.mkv")
    session.run(["ffmpeg", "-y", *TEST_VIDEO, "-vf", "format=yuv444p", "-c:v", "ffv1", "b.mkv"])
    expect_alike(session, "a.mkv", "b.mkv", float("inf"))


@check
def gtk(session: Session) -> None:
    (session.folder / "scene.node").write_text(GTK_NODES)
    reports = [session.run(["gtk4-rendernode-tool", "render", f"--renderer={name}", "scene.node", f"{name}.png"],
                           DISPLAY=session.display, GDK_DEBUG="vulkan") for name in ("vulkan", "cairo")]
    find(session.device, reports[0])
    expect_alike(session, "vulkan.png", "cairo.png", 30)


@check
def llama(session: Session) -> None:
    shutil.copy(HERE.parent.parent / "LICENSE", session.folder / "text")
    options = ["-f", "text", "-c", "64", "-b", "64", "--chunks", "2", "-t", "1", "--no-warmup", "-v"]
    reports = [programs.llama(session, "llama-perplexity", *options, *where)
               for where in (["-ngl", "99"], ["--device", "none"])]
    find(session.device, reports[0])
    # The first chunk's perplexity, as llama.cpp may exit before its logger has printed the total.
    on_driver, on_host = (float(find(r"\[1\]([\d.]+),", report)) for report in reports)
    expect(abs(on_driver / on_host - 1) < 0.01, f"the perplexity is {on_driver}, but {on_host} without Vulkan")


@check
def vkfft(session: Session) -> None:
    report = programs.vkfft(session)
    find(session.device, report)
    expect(float(find(r"error=(\S+)", report)) < 0.05, f"the spectrum of one tone is wrong: {report}")
