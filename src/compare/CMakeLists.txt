coalcheck_library(compare USES coalcheck::simulate)
target_link_libraries(coalcheck_compare PRIVATE nlohmann_json::nlohmann_json)
