coalcheck_library(checks FOLDERS causes python pytorch rows USES coalcheck::timing)
