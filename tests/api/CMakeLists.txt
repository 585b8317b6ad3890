coalcheck_tests(api USES coalcheck::api)
target_sources(api_test PRIVATE ../report/samples.cpp ../report/estimated.cpp)
