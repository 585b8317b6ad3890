coalcheck_tests(fix USES coalcheck::mend coalcheck::pipeline program_cli_run)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB programs CONFIGURE_DEPENDS ../data/mend/*.cu ../data/wrong-patches/*.cu)
set(turn 0)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM name)
  add_test(NAME fix.program.${name}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/program_test.py" $<TARGET_FILE:coalcheck> "${program}")
  # One in four also runs under the sanitizers.
  math(EXPR turn "(${turn} + 1) % 4")
  if(NOT turn EQUAL 0)
    set_tests_properties(fix.program.${name} PROPERTIES LABELS long)
  endif()
endforeach()

foreach(group Output Applying Launches Styles Projects Interrupting)
  add_test(NAME fix.command.${group}
           COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/command_test.py" $<TARGET_FILE:coalcheck> ${group})
  set_tests_properties(fix.command.${group} PROPERTIES ENVIRONMENT "NVCC=${CUDAToolkit_NVCC_EXECUTABLE}")
endforeach()
