coalcheck_tests(pytorch USES coalcheck::pytorch)

# For tests/python/operators_test.py.
add_library(pytorch-probe MODULE probe/probe.cpp)
target_link_libraries(pytorch-probe PRIVATE coalcheck::pytorch coalcheck::trials)
target_link_options(pytorch-probe PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(pytorch-probe PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
