coalcheck_library(snapshot USES coalcheck::types)
