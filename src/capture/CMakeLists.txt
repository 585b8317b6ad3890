coalcheck_library(capture FOLDERS program
                  USES coalcheck::cupti coalcheck::fatbin coalcheck::journal coalcheck::lines coalcheck::simulate)
