coalcheck_library(launch FOLDERS compile data kernel pattern recorded syntax
                  USES coalcheck::lines coalcheck::ptx coalcheck::snapshot coalcheck::source)
target_link_libraries(coalcheck_launch PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_include_directories(coalcheck_launch SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

cmake_path(IS_PREFIX COALCHECK_DEPS "${CMAKE_CXX_COMPILER}" compiler_is_ours)
set_property(SOURCE compile/nvcc.cpp PROPERTY COMPILE_DEFINITIONS
             "COALCHECK_OWN_COMPILER=\"$<$<BOOL:${compiler_is_ours}>:${CMAKE_CXX_COMPILER}>\""
             "COALCHECK_OLDEST_NVCC_ARCH=$<IF:$<VERSION_LESS:${CUDAToolkit_VERSION},13>,50,75>")

file(GLOB recipes CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/patterns/*.json")
file(GLOB kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/*.cu" "${PROJECT_SOURCE_DIR}/kernels/*.cuh")
coalcheck_embed(coalcheck_launch embedded_launch_files ${recipes} ${kernels})
