test('conformance-runner', python, args: [files('run_test.py'), '--verbose'], timeout: 300)
