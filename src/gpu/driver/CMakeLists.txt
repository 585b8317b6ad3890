coalcheck_library(driver USES coalcheck::types)
target_include_directories(coalcheck_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
