coalcheck_library(api USES coalcheck::report coalcheck::pipeline coalcheck::calibrate)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS "COALCHECK_VERSION=\"${PROJECT_VERSION}\"")
