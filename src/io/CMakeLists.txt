# The compiled target eagle::io. libcsv's archive comes first, so that programs run where libcsv is not installed.
find_path(EAGLE_LIBCSV_INCLUDE_DIR csv.h)
find_library(EAGLE_LIBCSV_LIBRARY NAMES libcsv.a csv)
if(NOT EAGLE_LIBCSV_INCLUDE_DIR OR NOT EAGLE_LIBCSV_LIBRARY)
    message(FATAL_ERROR "eagle::io needs libcsv (libcsv-dev on Debian and Ubuntu). Install it, or set EAGLE_IO=OFF.")
endif()

add_library(eagle_io STATIC Header.cpp Input.cpp NpyHeader.cpp Numbers.cpp Output.cpp Row.cpp TableReader.cpp
    TableWriter.cpp)
add_library(eagle::io ALIAS eagle_io)
target_include_directories(eagle_io PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(eagle_io SYSTEM PRIVATE ${EAGLE_LIBCSV_INCLUDE_DIR})
target_compile_features(eagle_io PUBLIC cxx_std_20)
target_link_libraries(eagle_io PRIVATE ${EAGLE_LIBCSV_LIBRARY})
