coalcheck_library(calibrate USES coalcheck::timing coalcheck::driver)
coalcheck_embed(coalcheck_calibrate embedded_benchmarks "${CMAKE_CURRENT_SOURCE_DIR}/benchmarks.cu")
