coalcheck_library(cli USES coalcheck::api)
target_link_libraries(coalcheck_cli PRIVATE CLI11::CLI11)

# Commands register themselves, so they are linked as objects: an archive would drop them.
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
add_executable(coalcheck main.cpp ${commands})
coalcheck_join_by_folder(coalcheck ${commands})
target_link_libraries(coalcheck PRIVATE coalcheck::cli)
add_dependencies(coalcheck injections)
set_target_properties(coalcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
install(TARGETS coalcheck)
