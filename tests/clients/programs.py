"""How to start the clients that are both checked and timed."""

import os
import shutil
import tempfile
from pathlib import Path

from session import HERE, Missing, Session, program, wait_for

CHROMIUM_FOLDER = Path("/usr/lib/chromium")
VKFFT_HEADER = Path("/usr/include/vkFFT.h")
GLSLANG_LIBRARIES = ["glslang", "MachineIndependent", "GenericCodeGen", "OSDependent", "OGLCompiler", "SPIRV",
                     "SPIRV-Tools-opt", "SPIRV-Tools", "glslang-default-resource-limits"]


def zink(session: Session, *command: str) -> str:
    return session.run(list(command), "--gl", DISPLAY=session.display)


def ffmpeg(session: Session, *arguments: str) -> str:
    return session.run(["ffmpeg", "-y", "-hide_banner", "-v", "verbose", "-init_hw_device", "vulkan=vk:0",
                        "-filter_hw_device", "vk", *arguments])


def on_device(filters: str) -> str:
    return f"format=rgba,hwupload,{filters},hwdownload,format=rgba"


def browse(session: Session, address: str, *options: str, chromium: str = "chromium") -> str:
    """What the page has logged by the time that it logs RESULT."""
    command = [chromium, *options, "--headless", "--use-angle=vulkan", "--enable-logging=stderr", "--no-first-run",
               "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
               "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={session.folder / 'chromium'}",
               "--allow-file-access-from-files",  # A page's modules are files.
               *(["--no-sandbox"] if os.geteuid() == 0 else []),
               *(["--ignore-gpu-blocklist"] if session.device != "Pumice" else []),
               address]
    with session.background(command) as browser:
        wait_for(lambda: "RESULT" in session.log("chromium"), browser, "the page")
    return session.log("chromium")


def webgl_page(session: Session, query: str = "", page: Path = HERE / "webgl.html") -> str:
    return browse(session, f"{page.as_uri()}?{query}")


def webgpu_page(session: Session) -> str:
    """Chromium prefers its own SwiftShader to any other CPU device, so this runs a copy that lacks it."""
    if not (CHROMIUM_FOLDER / "chromium").exists():
        raise Missing(f"there is no {CHROMIUM_FOLDER / 'chromium'}")
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(CHROMIUM_FOLDER, copy, ignore=shutil.ignore_patterns("*swiftshader*"), dirs_exist_ok=True)
        return browse(session, (HERE / "webgpu.html").as_uri(), "--enable-unsafe-webgpu", "--enable-features=Vulkan",
                      "--enable-webgpu-developer-features", chromium=f"{copy}/chromium")


def wine(session: Session, executable: str, native: str = "") -> str:
    """`native` lists the libraries to take from the session's folder. Wine's own Direct3D draws with Vulkan."""
    overrides = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=" + (f";{native}=n" if native else "")
    settings = {"DISPLAY": session.display, "WINEPREFIX": str(session.folder / "wine"), "WINEDLLOVERRIDES": overrides,
                "WINE_D3D_CONFIG": "renderer=vulkan", "WINEDEBUG": "fixme-all"}
    if not (session.folder / "wine").exists():
        # Xvfb's RandR gives a refresh rate of 0, by which DXVK divides.
        session.run(["wine", "reg", "add", r"HKCU\Software\Wine\X11 Driver", "/v", "UseXRandR", "/d", "N"], **settings)
    return session.run(["wine", executable], "--require", **settings)


def llama(session: Session, tool: str, *arguments: str) -> str:
    """Runs a tool of llama.cpp on a small model with random weights."""
    if not (session.folder / "model.gguf").exists():
        python = Path(program(tool)).with_name("python3")
        session.run([str(python), str(HERE / "random_model.py"), "model.gguf"])
    return session.run([tool, "-m", "model.gguf", *arguments])


def vkfft(session: Session) -> str:
    if not VKFFT_HEADER.exists():
        raise Missing(f"there is no {VKFFT_HEADER}")
    if not (session.folder / "vkfft").exists():
        # Debian's VkFFT lists glslang's limits by position, and is nine behind Debian's glslang.
        last_limit = "/* .maxMeshViewCountNV = */ 4,"
        (session.folder / "vkFFT.h").write_text(VKFFT_HEADER.read_text().replace(last_limit, last_limit + " 1," * 9))
        bench = HERE.parent.parent / "bench"
        session.run(["c++", "-std=c++20", "-w", "-fpermissive", "-I.", f"-I{bench}", str(HERE / "vkfft.cc"),
                     *map(str, (bench / "kit").glob("*.cpp")), "-o", "vkfft", "-lvulkan", "-Wl,--start-group",
                     *(f"-l{name}" for name in GLSLANG_LIBRARIES), "-Wl,--end-group"])
    return session.run([str(session.folder / "vkfft")])
