add_library(program_cli_run OBJECT ../capture/cli_run.cpp)
target_link_libraries(program_cli_run PUBLIC coalcheck::report fake_gpu)
target_compile_definitions(program_cli_run PUBLIC "COALCHECK=\"$<TARGET_FILE:coalcheck>\"")
target_compile_options(program_cli_run PRIVATE -O0)
add_dependencies(program_cli_run coalcheck)

coalcheck_tests(program USES coalcheck::pipeline program_cli_run nlohmann_json::nlohmann_json)
