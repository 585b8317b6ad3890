coalcheck_tests(report USES coalcheck::report)

# The files that the real binary writes, checked by what will read them: schema validators and a browser.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
coalcheck_install(jsonschema OPTIONAL)
coalcheck_install(sarif-schema OPTIONAL)
foreach(name schemas browser)
  add_test(NAME report.${name} COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
  set_tests_properties(report.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "COALCHECK=$<TARGET_FILE:coalcheck>;PYTHONPATH=${COALCHECK_DEPS}/jsonschema")
endforeach()
