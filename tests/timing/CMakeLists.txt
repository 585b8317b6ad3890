coalcheck_tests(timing USES harness coalcheck::api nlohmann_json::nlohmann_json)

coalcheck_install(nvdisasm)
file(GLOB nvdisasm "${COALCHECK_DEPS}/nvdisasm/nvidia/*/bin/nvdisasm")
target_compile_definitions(timing_test PRIVATE "COALCHECK_NVDISASM=\"${nvdisasm}\"")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME timing.corpus WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
         COMMAND Python3::Interpreter -B scripts/bench/estimates tests/data/corpus/launches.json
                 tests/data/corpus/h200.json --gpu h200 --coalcheck $<TARGET_FILE:coalcheck> --hold docs/figures.md)
set_tests_properties(timing.corpus PROPERTIES LABELS long)
