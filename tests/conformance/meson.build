test('conformance-runner', python, args: files('run_test.py'), timeout: 300)
