cmake_minimum_required(VERSION 3.25)
project(falling LANGUAGES CXX)

find_package(eagle 0.2 REQUIRED)

# A body can run on a GPU only if nvcc compiles its file.
if(EAGLE_CUDA)
    enable_language(CUDA)
    set_source_files_properties(falling.cpp PROPERTIES LANGUAGE CUDA)
endif()

add_executable(falling falling.cpp)
target_link_libraries(falling PRIVATE eagle::eagle)
