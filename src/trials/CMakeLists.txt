coalcheck_library(trials FOLDERS pytorch steps USES coalcheck::checks)
target_link_libraries(coalcheck_trials PRIVATE nlohmann_json::nlohmann_json)

file(GLOB scripts CONFIGURE_DEPENDS pytorch/*.py)
coalcheck_embed(coalcheck_trials embedded_pytorch_scripts ${scripts})
