coalcheck_library(pipeline FOLDERS program session
                  USES coalcheck::capture coalcheck::advise coalcheck::inject coalcheck::report)
