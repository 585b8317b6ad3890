# Compiler settings, and the functions that turn a folder into a target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(COALCHECK_WERROR)
  add_compile_options(-Werror)
endif()
if(COALCHECK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libasan.so OUTPUT_VARIABLE asan_library
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  # The runtimes of GCC 12 and Clang 14 misread a loaded library's thread-local block that starts 16 bytes into
  # a page, and the leak check then crashes at exit (google/sanitizers#1322). It works without that hook.
  file(CONFIGURE OUTPUT asan_options.cpp CONTENT [[
extern "C" __attribute__((visibility("default"))) const char* __asan_default_options() {
  return "intercept_tls_get_addr=0";
}
]])
  add_library(coalcheck_asan_options OBJECT "${PROJECT_BINARY_DIR}/asan_options.cpp")
  link_libraries(coalcheck_asan_options)
endif()

# Compiles the SOURCES of each folder as one unit. Most of a small file's time goes to parsing the standard library and
# instantiating the same templates as its neighbours. So a file's own names must be unique in its folder.
function(coalcheck_join_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${COALCHECK_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# The sources in the current folder and in each of FOLDERS become coalcheck::NAME, which may use USES.
function(coalcheck_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;FOLDERS")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(coalcheck_${name} STATIC ${sources})
  coalcheck_join_by_folder(coalcheck_${name} ${sources})
  add_library(coalcheck::${name} ALIAS coalcheck_${name})
  target_include_directories(coalcheck_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(coalcheck_${name} PUBLIC ${arg_USES})
endfunction()

# Adds every subfolder that has a CMakeLists.txt.
function(coalcheck_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# Compiles FILES into TARGET as `std::span<const EmbeddedFile> coalcheck::FUNCTION()` (see support/embedded.h).
function(coalcheck_embed target function)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  set(script "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DFUNCTION=${function}" "-DFILES=${ARGN}" -P "${script}"
    DEPENDS ${ARGN} "${script}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

# Link this to a target whose code is never in an inner loop. It compiles in three quarters of the time.
add_library(coalcheck_cold INTERFACE)
target_compile_options(coalcheck_cold INTERFACE $<$<CONFIG:Release>:-O1>)

# Link this to compile a target's loops over 32 lanes into vector instructions. See support/vectors.h.
add_library(coalcheck_vectorized INTERFACE)
target_compile_options(coalcheck_vectorized INTERFACE -ftree-vectorize -funroll-loops -fno-trapping-math)
