coalcheck_library(lines USES coalcheck::types)
