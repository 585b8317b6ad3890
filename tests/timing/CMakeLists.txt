coalcheck_tests(timing USES harness coalcheck::api nlohmann_json::nlohmann_json)
