if(NOT Sanitizer_FOUND)
  return()
endif()

coalcheck_library(sanitizer USES coalcheck::driver)
target_include_directories(coalcheck_sanitizer SYSTEM PUBLIC "${Sanitizer_INCLUDE_DIR}")
# GCC notes that version 4.5 passed an over-aligned Table in another way.
target_compile_options(coalcheck_sanitizer PUBLIC -Wno-psabi)

# Machine code for each family of GPUs that this toolkit knows, as a patch can't be compiled from PTX later.
set(patch "${CMAKE_CURRENT_BINARY_DIR}/patch.fatbin")
add_custom_command(
  OUTPUT "${patch}"
  COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -ccbin "${CMAKE_CXX_COMPILER}" -std=c++17 --fatbin
          --compile-as-tools-patch -arch=all-major -Wno-deprecated-gpu-targets -Xfatbin=-compress-all
          --expt-relaxed-constexpr "-I${PROJECT_SOURCE_DIR}/src" -isystem "${Sanitizer_INCLUDE_DIR}"
          "${CMAKE_CURRENT_SOURCE_DIR}/patch.cu" -o "${patch}"
  DEPENDS patch.cu costs.cuh table.h warp.cuh
  VERBATIM)
coalcheck_embed(coalcheck_sanitizer embedded_patch "${patch}")
