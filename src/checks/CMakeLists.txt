coalcheck_library(checks FOLDERS causes python rows USES coalcheck::timing)
