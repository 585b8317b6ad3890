coalcheck_library(python USES coalcheck::api)
target_link_libraries(coalcheck_python PRIVATE nlohmann_json::nlohmann_json)

# Python loads it beside libraries that have a C++ runtime of their own, so it shows nothing but its interface.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_library(coalcheck-python MODULE main.cpp)
target_link_libraries(coalcheck-python PRIVATE coalcheck::python)
target_link_options(coalcheck-python PRIVATE -static-libstdc++ -static-libgcc "LINKER:--version-script=${exports}"
                                             LINKER:--gc-sections LINKER:-z,nodelete)
set_target_properties(coalcheck-python PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                                                  LINK_DEPENDS "${exports}")
# Whatever builds the command alone can then be installed.
add_dependencies(injections coalcheck-python)
install(TARGETS coalcheck-python LIBRARY DESTINATION lib/coalcheck)
