coalcheck_library(journal USES coalcheck::types)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS
  "COALCHECK_BUILD_SANITIZER=\"${Sanitizer_LIBRARY}\"")
