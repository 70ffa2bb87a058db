# Finds the CUDA runtime for the extension: an installed toolkit's, or else that of NVIDIA's wheels. It needs no nvcc.
option(EAGLE_CUDA "Build the GPU side" ON)
if(NOT EAGLE_CUDA)
    return()
endif()

find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
    return()
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -c "import nvidia.cu13 as wheels; print(*wheels.__path__, sep=';', end='')"
                OUTPUT_VARIABLE wheels ERROR_QUIET)
find_library(runtime cudart_static PATHS ${wheels} PATH_SUFFIXES lib NO_DEFAULT_PATH NO_CACHE)
find_path(headers crt/host_defines.h PATHS ${wheels} PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
if(NOT runtime OR NOT headers)
    message(WARNING "Found neither a CUDA toolkit from 12.4 on nor NVIDIA's wheels, so the package will use no GPU")
    set(EAGLE_CUDA OFF)
    return()
endif()

set(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON)  # or an older one would be taken
find_package(Threads REQUIRED)
add_library(CUDA::cudart_static STATIC IMPORTED)
set_target_properties(CUDA::cudart_static PROPERTIES IMPORTED_LOCATION ${runtime} INTERFACE_INCLUDE_DIRECTORIES ${headers}
                      INTERFACE_LINK_LIBRARIES "Threads::Threads;${CMAKE_DL_LIBS};rt")
