coalcheck_tests(source USES coalcheck::source)
