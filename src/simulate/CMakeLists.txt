coalcheck_library(simulate FOLDERS count facts instructions lower machine ptxas reach
                  USES coalcheck::launch coalcheck::ptx coalcheck::types)

# Registers are untyped storage, and a fused multiply-add happens only where the PTX asks for one.
target_compile_options(coalcheck_simulate PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno)
target_link_libraries(coalcheck_simulate PRIVATE coalcheck_vectorized)
