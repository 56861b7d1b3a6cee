// Prints the SPIR-V that Tint makes of a WGSL file, without the clamps and zeros that would hide its faults.
// It needs npm's webgpu on the NODE_PATH:  pumice-run node compile.mjs race.wgsl > race.spvasm
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const [, script, path, isChild] = process.argv;
if (isChild) {
  const dawn = await import(createRequire(import.meta.url).resolve('webgpu'));
  const toggles = 'dump_shaders,disable_robustness,disable_workgroup_init,disable_symbol_renaming,allow_unsafe_apis';
  const gpu = dawn.create([`enable-dawn-features=${toggles}`]);
  const device = await (await gpu.requestAdapter()).requestDevice();
  const module = device.createShaderModule({ code: readFileSync(path, 'utf8') });
  await device.createComputePipelineAsync({ layout: 'auto', compute: { module } });
  process.exit(0);
}
// Dawn's log has the WGSL, and then the SPIR-V.
const log = execFileSync(process.execPath, [script, path, 'child'], { encoding: 'utf8' });
const end = 'OpFunctionEnd\n';
const text = log.slice(log.lastIndexOf('; SPIR-V'), log.lastIndexOf(end) + end.length);
process.stdout.write(text.replace(/^ +/gm, '').replace(/ +;.*$/gm, '').replace(/\n+/g, '\n'));
