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
  'watched_kernel.cpp',
)

# These are built on any host, where the tests can read the code that they generate. Only an Arm driver links them.
compiler_sources += files(
  'arm/encode_control.cpp',
  'arm/encode_lanes.cpp',
  'arm/encode_memory.cpp',
  'arm/encode_operands.cpp',
  'arm/encode_scalar.cpp',
  'arm/encode_vector.cpp',
  'arm/float_facts.cpp',
  'arm/select.cpp',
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
