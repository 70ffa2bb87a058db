# A project of its own, so that nothing else depends on the peers.
cmake_minimum_required(VERSION 3.25)
project(peers LANGUAGES CXX)
add_subdirectory(../.. eagle)
include(../../cmake/Programs.cmake)

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(heyoka QUIET)

eagle_add_program(bench_peers BOTH main.cpp HOST Odeint.cpp LINK Boost::headers)
if(heyoka_FOUND)
    target_sources(bench_peers PRIVATE Heyoka.cpp)
    target_compile_definitions(bench_peers PRIVATE WITH_HEYOKA)
    target_link_libraries(bench_peers PRIVATE heyoka::heyoka)
else()
    message(NOTICE "heyoka is left out. To add it, name its prefix in CMAKE_PREFIX_PATH.")
endif()

# Odeint copies its steppers' scratch before it has been set.
set_source_files_properties(Odeint.cpp PROPERTIES COMPILE_OPTIONS "-Wno-uninitialized")
