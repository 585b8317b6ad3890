coalcheck_library(trials USES coalcheck::timing coalcheck::checks)
