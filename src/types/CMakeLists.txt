coalcheck_library(types USES coalcheck::support)
target_link_libraries(coalcheck_types PRIVATE coalcheck_vectorized)
