coalcheck_library(capture FOLDERS program
                  USES coalcheck::cupti coalcheck::journal coalcheck::lines coalcheck::simulate)
