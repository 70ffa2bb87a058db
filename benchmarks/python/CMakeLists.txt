# A project of its own, so that only this benchmark builds the library that oscillators.py loads.
cmake_minimum_required(VERSION 3.25)
project(python_benchmarks LANGUAGES CXX)
add_subdirectory(../.. eagle EXCLUDE_FROM_ALL)
include(../../cmake/Programs.cmake)

add_library(native MODULE Native.cpp)
target_link_libraries(native PRIVATE eagle::eagle)
set_target_properties(native PROPERTIES CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
if(EAGLE_CUDA)
    set_source_files_properties(Native.cpp PROPERTIES LANGUAGE CUDA)
endif()
