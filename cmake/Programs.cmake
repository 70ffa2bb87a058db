# How this project builds its own tests, examples and benchmarks.
include(${CMAKE_CURRENT_LIST_DIR}/Settings.cmake)
enable_language(C)  # for the test of the plugin boundary

set(EAGLE_MARCH native CACHE STRING "The -march of the tests, examples and benchmarks")
eagle_add_host_flags(-march=${EAGLE_MARCH})

# The files that hold GPU code, which CI compiles and lints as CUDA even where this build does not.
set(gpu_sources ${PROJECT_BINARY_DIR}/gpu-sources.txt)
file(WRITE ${gpu_sources} "")

# nvcc's own -O would come last on the host compiler's line and win over QUICK, so the usual level is forwarded instead.
string(REGEX REPLACE "(^| )-O3" "\\1-Xcompiler=-O3" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

# Makes a target quick to build: its host code is not optimised, and starts from precompiled headers.
function(eagle_build_quickly name)
    if(NOT TARGET precompiled)
        find_package(GTest REQUIRED GLOBAL)
        file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
        add_library(precompiled OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
        target_link_libraries(precompiled PUBLIC eagle::eagle GTest::gtest)
        target_compile_options(precompiled PUBLIC "$<$<CONFIG:Release>:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-O0>")
        target_precompile_headers(precompiled PRIVATE <eagle/eagle.h> <gtest/gtest.h> <filesystem> <fstream> <random>)
    endif()
    target_link_libraries(${name} PRIVATE precompiled)
    target_precompile_headers(${name} REUSE_FROM precompiled)
endfunction()

# eagle_add_program(name [QUICK | LIGHT] [JOINED] [HOST file...] [BOTH file...] [GPU file...] [LINK target...])
#   HOST files go to the C++ compiler. BOTH files go to nvcc with EAGLE_GPU_PROGRAMS, and to the C++ compiler otherwise.
#   GPU files are left out without EAGLE_GPU_PROGRAMS; a program with nothing else is then not made.
#   QUICK is for a program whose host code need not be optimised. Its GPU code is, as ever.
#   LIGHT is for one that would then run too long, but does not test what the optimiser does to rounding.
#   JOINED gives nvcc its files as one, which CMake's unity build does only for the C++ compiler.
function(eagle_add_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "QUICK;LIGHT;JOINED" "" "HOST;BOTH;GPU;LINK")
    set(bodies ${arg_BOTH} ${arg_GPU})
    list(TRANSFORM bodies PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    foreach(file IN LISTS bodies)
        cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        file(APPEND ${gpu_sources} "${file}\n")
    endforeach()

    if(NOT EAGLE_GPU_PROGRAMS)
        set(bodies ${arg_BOTH})
    elseif(bodies)
        if(arg_JOINED)
            list(TRANSFORM bodies REPLACE "(.+)" "#include \"\\1\"\n")
            string(JOIN "" lines ${bodies})
            set(bodies ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
            file(CONFIGURE OUTPUT ${bodies} CONTENT "${lines}")
        endif()
        set_source_files_properties(${bodies} PROPERTIES LANGUAGE CUDA)
    endif()
    if(arg_HOST OR bodies)
        add_executable(${name} ${arg_HOST} ${bodies})
        target_link_libraries(${name} PRIVATE eagle::eagle ${arg_LINK})
        if(arg_QUICK)
            eagle_build_quickly(${name})
        elseif(arg_LIGHT)
            target_compile_options(${name} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>)
        endif()
    endif()
endfunction()

# Builds name.cpp as build/plugins/name.eagle, for the first of this build's GPUs if it has a number. Without
# EAGLE_GPU_PROGRAMS it has GPU code only if ALWAYS_GPU follows its name.
function(eagle_add_own_plugin name)
    if(EAGLE_PLUGINS_FROM)  # another build's, since this build's flags do not reach a plugin anyway
        add_custom_target(${name} ALL ${CMAKE_COMMAND} -E copy_directory ${EAGLE_PLUGINS_FROM}/${name}.eagle
                                      ${PROJECT_BINARY_DIR}/plugins/${name}.eagle)
        return()
    endif()
    if(NOT EAGLE_GPU_PROGRAMS AND NOT ALWAYS_GPU IN_LIST ARGN)
        set(no_gpu_code NO_GPU)
    endif()
    string(REGEX MATCH "^[0-9]+" architecture "${CMAKE_CUDA_ARCHITECTURES}")
    eagle_add_plugin(${name} SOURCE ${name}.cpp OUTPUT ${PROJECT_BINARY_DIR}/plugins/${name}.eagle
                     ${no_gpu_code} GPU_ARCHITECTURES ${architecture})
    # Never built, but it gives editors and the linter the source's flags.
    add_library(${name}_source OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
    target_link_libraries(${name}_source PRIVATE eagle::eagle)
    target_compile_definitions(${name}_source PRIVATE EAGLE_DEPLOYED)
endfunction()
