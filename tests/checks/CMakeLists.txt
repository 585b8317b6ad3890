coalcheck_tests(checks USES harness coalcheck::api nlohmann_json::nlohmann_json)
