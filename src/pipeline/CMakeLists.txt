coalcheck_library(pipeline FOLDERS program session
                  USES coalcheck::capture coalcheck::trials coalcheck::inject coalcheck::report)
