coalcheck_install(triton OPTIONAL)
if(NOT EXISTS "${COALCHECK_DEPS}/triton/.complete" OR COALCHECK_SANITIZE)
  return() # Python can't load a library that needs the sanitizers' runtimes.
endif()

file(GLOB files CONFIGURE_DEPENDS *_test.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  string(REPLACE "_test" "" name "${name}")
  set(python "${PROJECT_SOURCE_DIR}/scripts/python")
  # PyTorch comes with a Python of its own.
  if(name MATCHES "^(operators|changes)$" AND EXISTS "${COALCHECK_DEPS}/pytorch/.complete")
    set(python "${COALCHECK_DEPS}/pytorch/bin/python")
  endif()
  add_test(NAME python.${name} COMMAND "${python}" -m pytest -q "${file}" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(python.${name} PROPERTIES LABELS cpu ENVIRONMENT
                       "COALCHECK_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/python")
endforeach()
