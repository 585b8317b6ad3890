coalcheck_library(wording USES coalcheck::source)
