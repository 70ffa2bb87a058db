# The extension eagle._core. pip builds it through ../pyproject.toml, for any CPU of this architecture.
cmake_minimum_required(VERSION 3.25)
project(eagle_python LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
include(CudaRuntime.cmake)

set(EAGLE_PLUGINS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_UNITY_BUILD ON)  # most of a file's time goes to its headers
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_subdirectory(.. eagle EXCLUDE_FROM_ALL)

set(bindings src/Call.cpp src/CallerArrays.cpp src/Devices.cpp src/Elimination.cpp src/Gradients.cpp src/Keyword.cpp
             src/Keywords.cpp src/Module.cpp src/Monitor.cpp src/MonteCarlo.cpp src/Objects.cpp src/Pipeline.cpp src/Programs.cpp
             src/Records.cpp)

# From Python 3.12 on, one build serves every later version. Before that, nanobind ignores STABLE_ABI.
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN eagle ${bindings} src/Reduce.cpp)
target_link_libraries(_core PRIVATE eagle::plugin)
target_compile_options(_core PRIVATE -Wall -Wextra -Wshadow)
# No sample passes through the bindings, so they need only be quick to build.
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(src/Reduce.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
target_link_options(_core PRIVATE -Wl,--exclude-libs,ALL)  # CuPy and PyTorch have CUDA runtimes of their own

install(TARGETS _core DESTINATION eagle COMPONENT python)
install(DIRECTORY ../include/aether ../include/eagle DESTINATION eagle/include COMPONENT python)
install(FILES src/Condition.h DESTINATION eagle/include/python COMPONENT python)
