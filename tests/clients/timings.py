"""Clients at work. Each function gives rates by name, so more is better."""

import re
import time
from typing import Callable

import programs
from session import Session, find

Rates = dict[str, float]
GLMARK2_SCENES = ["build", "texture:texture-filter=mipmap", "shading:shading=phong", "bump:bump-render=height",
                  "effect2d", "pulsar", "desktop:effect=blur", "buffer", "ideas", "jellyfish", "terrain", "shadow",
                  "refract", "conditionals:fragment-steps=5", "function:fragment-steps=5", "loop:fragment-steps=5"]
FFMPEG_FRAMES = {"gblur_vulkan=sigma=2": 100, "transpose_vulkan": 1000, "libplacebo=w=1920:h=1080": 100}


def steady_rate(run: Callable[[int], object], frames: int) -> float:
    """Frames a second, from the difference of a short run and a long one, which takes out the start."""
    seconds = []
    for count in (1, 2, 2 + frames):
        start = time.monotonic()
        run(count)
        seconds.append(time.monotonic() - start)
    return frames / (seconds[2] - seconds[1])


def glmark2(session: Session) -> Rates:
    scenes = [argument for scene in GLMARK2_SCENES for argument in ("-b", f"{scene}:duration=1")]
    report = programs.zink(session, "glmark2", "--off-screen", "-s", "1920x1080", *scenes)
    find(f"zink.*{session.device}", report)
    return {f"glmark2 {name}": 1000 / float(ms) for name, ms in re.findall(r"\[(\w+)\].*FrameTime: ([\d.]+)", report)}


def vkcube(session: Session) -> Rates:
    def present(frames: int) -> None:
        session.run(["vkcube", "--c", str(frames), "--present_mode", "0"], DISPLAY=session.display)

    return {"vkcube presents": steady_rate(present, 1500)}


def ffmpeg(session: Session) -> Rates:
    def rate(name: str) -> float:
        return steady_rate(lambda frames: programs.ffmpeg(
            session, "-f", "lavfi", "-i", "color=s=1280x720", "-vf", programs.on_device(name),
            "-frames:v", str(frames), "-f", "null", "-"), FFMPEG_FRAMES[name])

    return {f"ffmpeg {name.partition('=')[0]}": rate(name) for name in FFMPEG_FRAMES}


def llama(session: Session) -> Rates:
    report = programs.llama(session, "llama-bench", "-ngl", "99", "-p", "64", "-n", "16", "-r", "3", "-t", "1")
    find(session.device, report)
    return {f"llama.cpp {name}": float(find(rf"{test} \|\s+([\d.]+)", report))
            for name, test in (("prompt", "pp64"), ("generation", "tg16"))}


def vkfft(session: Session) -> Rates:
    return {"VkFFT 256x256": float(find(r"rate=(\S+)", programs.vkfft(session)))}


def chromium(session: Session) -> Rates:
    report = programs.webgl_page(session, "time")
    return {"WebGL page": float(find(rf"RESULT rate=([\d.]+) .*{session.device}", report))}


TIMINGS: dict[str, Callable[[Session], Rates]] = {
    function.__name__: function for function in (glmark2, vkcube, ffmpeg, llama, vkfft, chromium)}
