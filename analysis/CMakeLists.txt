crosstalk_folder(analysis USES core patterns placement plan record
                 PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(crosstalk_analysis SYSTEM PRIVATE ${BOOST_MATH_INCLUDE_DIR})
