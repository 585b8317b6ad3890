coalcheck_tests(runtime USES coalcheck::fatbin)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(test program.Reports program.Gates program.Builds program.Inputs program.Project
             recorded.Outputs recorded.Calls recorded.Cases recorded.OnGpu)
  cmake_path(GET test STEM file)
  string(REPLACE "${file}." "" part ${test})
  add_test(NAME runtime.${part}
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${file}_test.py" $<TARGET_FILE:coalcheck>
                   "${CUDAToolkit_NVCC_EXECUTABLE}" "${GTest_DIR}" ${part})
endforeach()
set_tests_properties(runtime.OnGpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)

add_test(NAME runtime.Damage COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/damage_test.py"
                                     $<TARGET_FILE:coalcheck> "${CUDAToolkit_NVCC_EXECUTABLE}")
