coalcheck_library(advise USES coalcheck::estimate coalcheck::diagnose coalcheck::wording)
