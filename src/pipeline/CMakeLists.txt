coalcheck_library(pipeline FOLDERS compare program session
                  USES coalcheck::capture coalcheck::compare coalcheck::trials coalcheck::inject coalcheck::report)
