coalcheck_tests(diagnose USES harness coalcheck::api nlohmann_json::nlohmann_json)
