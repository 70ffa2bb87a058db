# How this project builds its own code. Not read when it is a subproject.
include_guard(DIRECTORY)
option(EAGLE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Most of a file's time goes to its headers, so each target's files are compiled as one.
option(CMAKE_UNITY_BUILD "Compile the files of each target as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(EAGLE_CUDA)
    set(has_gpu_in_view ON)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
        if(no_gpu)
            set(CMAKE_CUDA_ARCHITECTURES 90)
            set(has_gpu_in_view OFF)
        else()
            set(CMAKE_CUDA_ARCHITECTURES native)
        endif()
    endif()
    option(EAGLE_GPU_PROGRAMS "Build the tests, examples and benchmarks for the GPU too" ${has_gpu_in_view})
    _eagle_enable_cuda()
else()
    set(EAGLE_GPU_PROGRAMS OFF)
endif()

set(CMAKE_COMPILE_WARNING_AS_ERROR ${EAGLE_WERROR})

function(eagle_add_host_flags)
    list(JOIN ARGN "," forwarded)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${ARGN}>" "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${forwarded}>")
endfunction()

eagle_add_host_flags(-Wall -Wextra -Wshadow)
