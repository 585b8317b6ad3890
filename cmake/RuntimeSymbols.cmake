# Writes what the stand-in for CUDA takes from the toolkit, into the current binary folder:
#   uncovered.cpp        a weak definition of each function of the runtime and the driver, which refuses by its name
#   per_thread.cpp       the functions that --default-stream per-thread uses
#   runtime_errors.inc   the runtime's error codes, with their names and texts
#   driver_errors.inc    the driver's error codes, with their names
#   driver_versions.inc  the releases in which each of the driver's functions appeared or changed
#   exports.map          the version script for `runtime_name`

execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only "${CUDA_cudart_LIBRARY}" OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "_*cuda[A-Z][A-Za-z0-9_]*" functions "${listing}")
find_path(headers cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS "${headers}/cuda.h" declarations REGEX "CUDAAPI|^ *# *define +cu[A-Z]")
string(REGEX MATCHALL "cu[A-Z][A-Za-z0-9_]*" driver_functions "${declarations}")
list(APPEND functions ${driver_functions})
foreach(suffix ptsz ptds)
  string(TOUPPER ${suffix} macro)
  string(REGEX MATCHALL "${macro}\\(cu[A-Za-z0-9_]+" marked "${declarations}")
  list(TRANSFORM marked REPLACE "${macro}\\((.*)" "\\1_${suffix}")
  list(APPEND functions ${marked})
endforeach()
list(REMOVE_DUPLICATES functions)

set(uncovered "namespace coalcheck::runtime {\n[[noreturn]] void refuse_call(const char* function);\n}\n")
set(per_thread "#include \"runtime/per_thread.h\"\n")
foreach(name IN LISTS functions)
  string(REGEX REPLACE "_pt(sz|ds)" "" plain ${name})
  if(NOT plain STREQUAL name AND plain IN_LIST functions)
    string(APPEND per_thread "COALCHECK_PER_THREAD(${name}, ${plain})\n")
  else()
    string(APPEND uncovered
           "extern \"C\" [[gnu::weak]] void ${name}() { coalcheck::runtime::refuse_call(\"${name}\"); }\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT uncovered.cpp CONTENT "${uncovered}")
file(CONFIGURE OUTPUT per_thread.cpp CONTENT "${per_thread}")

# The real runtime gives its texts without a GPU.
try_run(printed built SOURCE_FROM_CONTENT errors.cpp [[
#include <cuda_runtime_api.h>
#include <cstdio>
#include <cstring>
int main() {
  const int last = 20000;
  for (int code = 0; code <= last; ++code) {
    const char* name = cudaGetErrorName(cudaError_t(code));
    if (code != last && std::strncmp(name, "cuda", 4) != 0) continue;
    std::printf("{%d, \"%s\", R\"(%s)\"},\n", code, name, cudaGetErrorString(cudaError_t(code)));
  }
}
]] NO_CACHE CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${CUDAToolkit_INCLUDE_DIRS}" LINK_LIBRARIES "${CUDA_cudart_LIBRARY}"
        COMPILE_OUTPUT_VARIABLE log RUN_OUTPUT_STDOUT_VARIABLE errors)
if(NOT built OR NOT printed EQUAL 0)
  message(FATAL_ERROR "Cannot ask ${CUDA_cudart_LIBRARY} for the texts of its errors:\n${log}")
endif()
file(CONFIGURE OUTPUT runtime_errors.inc CONTENT "${errors}" @ONLY)

file(READ "${headers}/cuda.h" types)
string(REGEX MATCHALL "CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += +[0-9]+" errors "${types}")
list(TRANSFORM errors REPLACE "([A-Z0-9_]+) += +([0-9]+)" "{\\2, \"\\1\"},\n")
list(JOIN errors "" errors)
file(CONFIGURE OUTPUT driver_errors.inc CONTENT "${errors}")

file(READ "${headers}/cudaTypedefs.h" types)
string(REGEX MATCHALL "[*] *PFN_cu[A-Za-z0-9]+_v[0-9]+\\)" versions "${types}")
list(REMOVE_DUPLICATES versions)
list(TRANSFORM versions REPLACE ".*PFN_(.*)_v([0-9]+)\\)" "{\"\\1\", \\2},\n")
list(JOIN versions "" versions)
file(CONFIGURE OUTPUT driver_versions.inc CONTENT "${versions}")

file(CONFIGURE OUTPUT exports.map CONTENT [[
@runtime_name@ { global: cu*; __cuda*; InitializeInjectionNvtx2; local: *; };
libnvrtc.so.@CUDAToolkit_VERSION_MAJOR@ { global: nvrtcGetCUBIN; };
]] @ONLY)
