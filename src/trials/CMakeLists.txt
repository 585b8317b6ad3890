coalcheck_library(trials USES coalcheck::checks)
