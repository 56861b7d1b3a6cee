-- For mpv, started with --pause and --untimed: saves the first frame as the window shows it, then times playback.
local function save_picture()
  local shot = mp.command_native({"screenshot-raw", "window"})
  local file = assert(io.open("picture.ppm", "wb"))
  file:write(string.format("P6\n%d %d\n255\n", shot.w, shot.h))
  for y = 0, shot.h - 1 do
    local row = shot.data:sub(y * shot.stride + 1, y * shot.stride + 4 * shot.w)
    file:write((row:gsub("(.)(.)(.).", "%3%2%1")))
  end
  file:close()
end

-- Both ends of the measurement are at the arrival of a frame. The first frames compile shaders.
local first_frame, start
local function count(_, position)
  local frame = (position or 0) * mp.get_property_number("container-fps", 0)
  if frame < 8 then return end
  if not start then first_frame, start = frame, mp.get_time() end
  if mp.get_time() - start < 2 then return end
  print("RESULT rate=" .. (frame - first_frame) / (mp.get_time() - start))
  mp.unobserve_property(count)
  mp.command("quit")
end

mp.register_event("playback-restart", function()
  save_picture()
  mp.observe_property("time-pos", "number", count)
  mp.set_property_bool("pause", false)
end)
