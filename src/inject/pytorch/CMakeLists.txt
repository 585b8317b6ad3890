coalcheck_library(pytorch USES coalcheck::types)
