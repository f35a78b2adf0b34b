crosstalk_folder(plan USES core patterns topology placement model PRIVATE tomlplusplus::tomlplusplus)

# The shipped scenarios are compiled in, so the program finds them wherever it is copied.
file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scenarios/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scenarios})
set(rows "")
foreach(scenario ${scenarios})
  get_filename_component(name ${scenario} NAME_WE)
  file(READ ${scenario} text)
  string(APPEND rows "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT shipped_scenarios.inc CONTENT "@rows@" @ONLY)
target_include_directories(crosstalk_plan PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
