# What scripts/test-arm.sh runs under qemu. The suite `arm-short` needs only the compiler to be built.
# A Neoverse N1 has LSE atomics and dot products, and a Cortex-A53 has neither.
emulated = {'PUMICE_BACKEND': 'neon', 'PUMICE_DEBUG': 'validate', 'QEMU_CPU': 'neoverse-n1', 'RC_PARAMS': 'seed=1'}

foreach name, run : {
  'backend': [backend_test, ['--gtest_filter=-*/interpreter'], {}],
  'backend-armv8.0': [
    backend_test,
    ['--gtest_filter=Neon.*:*Atomic/neon:*Ticket*/neon:*Fuses/neon'],
    {'QEMU_CPU': 'cortex-a53', 'QEMU_PAGESIZE': '65536'},
  ],
  'random-programs': [fuzz_backend, ['--chosen', '--first', '400', '--count', '600'], {}],
}
  test('arm-' + name, run[0], args: run[1], env: emulated + run[2], suite: ['arm', 'arm-short'], timeout: 1800)
endforeach

long_runs = {'more-random-programs': [fuzz_backend, ['--chosen', '--first', '1000', '--count', '19000']]}
if get_option('bench')
  # qemu cannot run a program of its own afresh, and aborts when a forked child of many threads starts another.
  long_runs += {
    'api': [api_test, ['--gtest_death_test_style=fast', '--gtest_filter=-*Forked*']],
    'differential-compute': [differential, ['compute', '--cases', '2000', '--backends', 'neon', '--timeout', '600']],
    'differential-graphics': [differential, ['graphics', '--cases', '1000', '--backends', 'neon', '--timeout', '600']],
  }
endif
foreach name, run : long_runs
  test(
    'arm-' + name,
    run[0],
    args: run[1],
    env: emulated + (get_option('bench') ? pumice_environment : {}),
    depends: get_option('bench') ? [driver, mock_gpu] : [],
    suite: 'arm',
    timeout: 7200,
  )
endforeach
