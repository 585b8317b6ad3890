add_library(harness STATIC harness.cpp)
target_include_directories(harness PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(harness PUBLIC coalcheck::pipeline GTest::gmock)
