cmake_minimum_required(VERSION 3.25)
project(drops LANGUAGES CXX)

# begin: components
find_package(eagle 0.2 REQUIRED COMPONENTS io plugin checkpoint distributed command)

add_executable(drops drops.cpp)
target_link_libraries(drops PRIVATE eagle::io eagle::plugin eagle::checkpoint eagle::distributed)
eagle_add_plugin(fall SOURCE fall.cpp NO_GPU)
# end: components

file(WRITE ${PROJECT_BINARY_DIR}/version.txt "${eagle_VERSION}\n")
