coalcheck_library(program USES coalcheck::journal coalcheck::driver coalcheck::lines coalcheck::diagnose
                  coalcheck::advise coalcheck::report)
