add_subdirectory(fatbin)

# The stand-in goes by the real runtime's name, so that a program which has it preloaded looks for no other.
set(runtime_name "libcudart.so.${CUDAToolkit_VERSION_MAJOR}")
include(RuntimeSymbols)
file(GLOB sources CONFIGURE_DEPENDS *.cpp api/*.cpp driver/*.cpp)
add_library(coalcheck-runtime SHARED ${sources} "${CMAKE_CURRENT_BINARY_DIR}/uncovered.cpp"
                                     "${CMAKE_CURRENT_BINARY_DIR}/per_thread.cpp")
coalcheck_join_by_folder(coalcheck-runtime ${sources})
target_include_directories(coalcheck-runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(coalcheck-runtime PRIVATE CUDA_ENABLE_DEPRECATED)
# CUDA's functions are C's, so a caller may pass any number as an enumeration, and gets an error for it.
target_compile_options(coalcheck-runtime PRIVATE $<$<BOOL:${COALCHECK_SANITIZE}>:-fno-sanitize=enum>)
target_link_libraries(coalcheck-runtime PRIVATE coalcheck::pipeline coalcheck::fatbin)
# Its functions call each other, and must not reach a program's own of the same name.
target_link_options(coalcheck-runtime PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                    LINKER:-Bsymbolic "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map"
                    "LINKER:-soname,${runtime_name}")

# This one has no code. Under the driver's name, it leads whoever opens the driver to the stand-in's functions.
file(CONFIGURE OUTPUT driver.cpp CONTENT "")
add_library(coalcheck-driver SHARED "${CMAKE_CURRENT_BINARY_DIR}/driver.cpp")
target_link_options(coalcheck-driver PRIVATE -nostdlib LINKER:-soname,libcuda.so.1 "LINKER:--filter=${runtime_name}")

set_target_properties(coalcheck-runtime coalcheck-driver PROPERTIES NO_SONAME ON LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" CXX_VISIBILITY_PRESET default)
add_dependencies(injections coalcheck-runtime coalcheck-driver)
install(TARGETS coalcheck-runtime coalcheck-driver LIBRARY DESTINATION lib/coalcheck)
