coalcheck_library(source USES coalcheck::types)
