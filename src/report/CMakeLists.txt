coalcheck_library(report FOLDERS diff html json text wording wording/causes USES coalcheck::source)
target_link_libraries(coalcheck_report PRIVATE nlohmann_json::nlohmann_json)

# The scripts are joined in this order.
set(page_files page.css elements.js picture.js charts.js sweep.js source.js time.js cards.js main.js)
list(TRANSFORM page_files PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/html/")
coalcheck_embed(coalcheck_report embedded_page_files ${page_files})
