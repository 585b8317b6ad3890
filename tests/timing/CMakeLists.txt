coalcheck_tests(timing USES harness coalcheck::library nlohmann_json::nlohmann_json)
