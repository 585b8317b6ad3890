coalcheck_tests(advise USES harness coalcheck::api)
