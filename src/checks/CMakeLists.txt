coalcheck_library(checks USES coalcheck::wording)
