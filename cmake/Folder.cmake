# Compiles each folder's sources as one, which is several times as fast: the standard library's
# templates are then made once. So two files of a folder cannot give one private name to two things.
function(crosstalk_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CROSSTALK_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    get_filename_component(folder ${source} DIRECTORY)
    if(CROSSTALK_JOIN_SUBFOLDERS)
      set(folder ${CMAKE_CURRENT_SOURCE_DIR})
    endif()
    get_filename_component(folder ${folder} NAME)
    # Only under this name does Clang's analyser look into the sources that a file includes.
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${folder})
  endforeach()
endfunction()

function(crosstalk_check_layers target)
  set(layers ${ARGN})
  if(NOT layers)
    set(layers .)
  endif()
  set(script ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.[ch]pp *.cu)
  add_custom_command(OUTPUT layers.checked DEPENDS ${files} ${script} CMakeLists.txt VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} "-DLAYERS=${layers}" -P ${script}
                     COMMAND ${CMAKE_COMMAND} -E touch layers.checked
                     COMMENT "Checking the layers of ${target}")
  target_sources(${target} PRIVATE layers.checked)
endfunction()

# Parses the libraries' headers once for a target, and not once for each of its sources.
function(crosstalk_precompile target)
  if(CROSSTALK_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
                              <memory> <optional> <set> <span> <thread> <vector> <fmt/format.h> ${ARGN})
  endif()
endfunction()

# Makes the current folder the library crosstalk_NAME, from all its sources but those that match
# WITHOUT.
#
# The source root is on no include path. Each folder is published through a link of its own, so
# `#include "plan/plan.hpp"` compiles only in a target that USES plan. LAYERS orders the
# subfolders from the bottom, and the build fails if an include points upwards.
function(crosstalk_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;LAYERS;PRECOMPILE;PRIVATE;WITHOUT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  foreach(part main.cpp ${folder_WITHOUT})
    file(GLOB_RECURSE left_out ${part})
    list(REMOVE_ITEM sources ${left_out} "")
  endforeach()
  add_library(crosstalk_${name} STATIC ${sources})
  crosstalk_compile_together(crosstalk_${name} ${sources})

  crosstalk_check_layers(crosstalk_${name} ${folder_LAYERS})
  crosstalk_precompile(crosstalk_${name} ${folder_PRECOMPILE})

  set(published ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${published})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${published}/${name} SYMBOLIC)
  target_include_directories(crosstalk_${name} PUBLIC ${published})

  list(TRANSFORM folder_USES PREPEND crosstalk_)
  target_link_libraries(crosstalk_${name} PUBLIC ${folder_USES} PRIVATE ${folder_PRIVATE})
endfunction()
