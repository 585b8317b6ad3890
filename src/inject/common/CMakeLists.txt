coalcheck_library(inject USES coalcheck::journal coalcheck::driver coalcheck::lines coalcheck::pytorch)
