# With COALCHECK_FUZZ these are libFuzzer programs, which scripts/fuzz runs. Otherwise they replay their seeds.
foreach(name ptx launch npy fatbin recording)
  add_executable(${name}_fuzz ${name}_fuzz.cpp)
  target_link_libraries(${name}_fuzz PRIVATE
                        "$<IF:$<STREQUAL:${name},fatbin>,coalcheck::fatbin,coalcheck::checks>")
  if(COALCHECK_FUZZ)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name}_fuzz PRIVATE replay.cpp)
    add_test(NAME fuzz.${name} COMMAND ${name}_fuzz "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}")
  endif()
endforeach()
