"""Pictures are the bytes of PPM files."""

from session import SCREEN_WIDTH

BLOCK = 40


def coarse_view(screen: bytes, left: int, top: int, width: int, height: int) -> bytes:
    """A part of the screen, with the mean of each block as one pixel, so that small movements do not count."""
    def mean(x: int, y: int, channel: int) -> int:
        starts = (4 * (row * SCREEN_WIDTH + x) + channel for row in range(y, y + BLOCK))
        return sum(sum(screen[start:start + 4 * BLOCK:4]) for start in starts) // BLOCK**2

    corners = [(x, y) for y in range(top, top + height, BLOCK) for x in range(left, left + width, BLOCK)]
    pixels = bytes(mean(x, y, channel) for x, y in corners for channel in (2, 1, 0))
    return b"P6\n%d %d\n255\n" % (width // BLOCK, height // BLOCK) + pixels


def mismatch(picture: bytes, reference: bytes) -> str:
    """Empty if they match by the benchmark's rule: a mean error of at most 2 in 255, with at most 1% of the pixels
    more than 32 off."""
    (_, size, _, pixels), (_, reference_size, _, reference_pixels) = picture.split(b"\n", 3), reference.split(b"\n", 3)
    if size != reference_size or len(pixels) != len(reference_pixels):
        return "the sizes differ"
    if len(set(pixels)) < 100:
        return "it is nearly blank"
    errors = [abs(ours - theirs) for ours, theirs in zip(pixels, reference_pixels)]
    mean = sum(errors) / len(errors)
    far = 3 * sum(max(pixel) > 32 for pixel in zip(errors[::3], errors[1::3], errors[2::3])) / len(errors)
    return "" if mean <= 2 and far <= 0.01 else f"the mean error is {mean:.2f}, and {far:.2%} of the pixels are far off"
