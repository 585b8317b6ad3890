coalcheck_library(timing USES coalcheck::simulate)
target_link_libraries(coalcheck_timing PRIVATE nlohmann_json::nlohmann_json)

file(GLOB gpus CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/gpus/*.json")
coalcheck_embed(coalcheck_timing embedded_gpu_files ${gpus})
add_subdirectory(calibrate)
