# The compiled target eagle::io.
find_package(ZLIB REQUIRED)
add_library(eagle_io STATIC Header.cpp Input.cpp NpyHeader.cpp Numbers.cpp Row.cpp TableReader.cpp
    TableWriter.cpp)
add_library(eagle::io ALIAS eagle_io)
set_target_properties(eagle_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(eagle_io PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(eagle_io PUBLIC cxx_std_20)
target_link_libraries(eagle_io PRIVATE eagle_files ZLIB::ZLIB $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
