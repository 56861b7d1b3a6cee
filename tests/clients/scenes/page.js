// Prints frame 0 of a WebGL scene, as base64 of a PPM file, and then its frames a second.
async function report(gl, drawFrame) {
  const width = gl.drawingBufferWidth, height = gl.drawingBufferHeight;
  const rgba = new Uint8Array(width * height * 4);
  function drawFor(milliseconds) {
    const start = performance.now();
    let frames = 0;
    while (performance.now() - start < milliseconds) {
      drawFrame(++frames);
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
    }
    return frames * 1000 / (performance.now() - start);
  }

  // Effects may load their shaders in later tasks, so the untimed frames leave gaps for those.
  for (let round = 0; round < 5; ++round) {
    drawFor(100);
    await new Promise(resolve => setTimeout(resolve, 100));
  }
  const rate = drawFor(2000);

  drawFrame(0);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
  let picture = `P6\n${width} ${height}\n255\n`;
  for (let y = height - 1; y >= 0; --y) {
    const row = rgba.subarray(y * width * 4, (y + 1) * width * 4);
    picture += String.fromCharCode(...row.filter((_, index) => index % 4 < 3));
  }
  console.log(`PICTURE ${btoa(picture)}`);
  const device = gl.getParameter(gl.getExtension('WEBGL_debug_renderer_info').UNMASKED_RENDERER_WEBGL);
  console.log(`RESULT rate=${rate} on ${device}`);
}
