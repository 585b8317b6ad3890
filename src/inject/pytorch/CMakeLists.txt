coalcheck_library(pytorch USES coalcheck::model)
