if(Sanitizer_FOUND)
  coalcheck_library(trace USES coalcheck::inject coalcheck::sanitizer coalcheck::snapshot)
  coalcheck_injection(trace)
endif()
