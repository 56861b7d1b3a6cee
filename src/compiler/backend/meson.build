compiler_sources += files(
  'access_groups.cpp',
  'cut_chains.cpp',
  'emulation.cpp',
  'frame.cpp',
  'group_address.cpp',
  'interleave.cpp',
  'interpreter.cpp',
  'interpreter_steps.cpp',
  'jit/allocate_registers.cpp',
  'jit/check_allocation.cpp',
  'jit/encoder.cpp',
  'jit/executable_memory.cpp',
  'jit/jit_kernel.cpp',
  'jit/liveness.cpp',
  'jit/mask_polarity.cpp',
  'jit/selector.cpp',
  'kernel.cpp',
  'lane_analysis.cpp',
  'legalise.cpp',
  'linearise.cpp',
  'lower_loads.cpp',
  'lower_operations.cpp',
  'lower_private.cpp',
  'lower_stores.cpp',
  'lowering.cpp',
  'preamble.cpp',
  'targets.cpp',
)

if host_machine.cpu_family() == 'x86_64'
  compiler_sources += files(
    'x86/encode_control.cpp',
    'x86/encode_lanes.cpp',
    'x86/encode_memory.cpp',
    'x86/encode_operands.cpp',
    'x86/encode_scalar.cpp',
    'x86/encode_vector.cpp',
    'x86/select.cpp',
  )
endif
compiler_deps += cpp.find_library('asmjit')
