coalcheck_add_subfolders()

foreach(target coalcheck coalcheck_api coalcheck_cli coalcheck_mend coalcheck_pipeline coalcheck_python coalcheck_report
               coalcheck_syntax)
  target_link_libraries(${target} PRIVATE coalcheck_cold)
endforeach()
