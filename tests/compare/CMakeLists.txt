coalcheck_tests(compare USES coalcheck::pipeline program_cli_run)
