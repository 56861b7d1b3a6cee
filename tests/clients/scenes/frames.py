"""For the scenes in Python: saves frame 0 and times the rest."""

import time
from pathlib import Path
from typing import Any, Callable


def report(draw_frame: Callable[[int], Any], device: str = "") -> None:
    """`draw_frame` gives a NumPy array of bytes, by row, column and channel."""
    def draw_for(seconds: float) -> float:
        start, frames = time.monotonic(), 0
        while time.monotonic() - start < seconds:
            frames += 1
            draw_frame(frames)
        return frames / (time.monotonic() - start)

    pixels = draw_frame(0)
    height, width, _ = pixels.shape
    Path("picture.ppm").write_bytes(b"P6\n%d %d\n255\n" % (width, height) + pixels[:, :, :3].tobytes())
    draw_for(0.5)
    print(f"RESULT rate={draw_for(2)} {device}")
