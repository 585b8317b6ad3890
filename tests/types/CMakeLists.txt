coalcheck_tests(types USES coalcheck::types)
