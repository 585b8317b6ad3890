coalcheck_library(pipeline FOLDERS compare fix program session
                  USES coalcheck::capture coalcheck::compare coalcheck::mend coalcheck::trials coalcheck::inject coalcheck::report)
if(COALCHECK_SANITIZE)
  set_property(SOURCE program/on_cpu.cpp PROPERTY COMPILE_DEFINITIONS "COALCHECK_ASAN_LIBRARY=\"${asan_library}\"")
endif()
