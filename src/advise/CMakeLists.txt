coalcheck_library(advise USES coalcheck::timing coalcheck::diagnose coalcheck::wording)
