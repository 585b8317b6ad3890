coalcheck_tests(trials USES harness coalcheck::api)
