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

# Makes the current folder the library crosstalk_NAME, from all its sources but those that match
# WITHOUT.
#
# The source root is on no include path. Each folder is published through a link of its own, so
# `#include "plan/plan.hpp"` compiles only in a target that USES plan.
function(crosstalk_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;PRIVATE;WITHOUT")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  foreach(part main.cpp ${folder_WITHOUT})
    file(GLOB_RECURSE left_out ${part})
    list(REMOVE_ITEM sources ${left_out} "")
  endforeach()
  add_library(crosstalk_${name} STATIC ${sources})
  crosstalk_compile_together(crosstalk_${name} ${sources})

  set(published ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${published})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${published}/${name} SYMBOLIC)
  target_include_directories(crosstalk_${name} PUBLIC ${published})

  list(TRANSFORM folder_USES PREPEND crosstalk_)
  target_link_libraries(crosstalk_${name} PUBLIC ${folder_USES} PRIVATE ${folder_PRIVATE})
endfunction()
