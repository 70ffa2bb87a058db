# build/bin/eagle. The name `eagle` is the library's target.
find_package(CLI11 REQUIRED)

add_library(eagle_command_parts STATIC Build.cpp Describe.cpp Launch.cpp Layout.cpp Mark.cpp Monitor.cpp
                                       NumberReader.cpp Outputs.cpp Paths.cpp Records.cpp RowReader.cpp Rows.cpp Run.cpp
                                       Runner.cpp Setup.cpp)
target_compile_options(eagle_command_parts PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(eagle_command_parts PUBLIC eagle::io eagle::plugin eagle::checkpoint eagle_kernels
                                                 $<TARGET_NAME_IF_EXISTS:eagle_distributed>)
target_compile_definitions(eagle_command_parts PRIVATE EAGLE_SOURCE_HEADERS="${PROJECT_SOURCE_DIR}/include"
                           EAGLE_TOOLKIT_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" EAGLE_MPI=$<BOOL:${EAGLE_MPI}>)

add_library(eagle_kernels STATIC Kernels.cpp)
target_link_libraries(eagle_kernels PUBLIC eagle::eagle)
# A column's statistics combine partly on the device and partly on the host, so neither may fuse a multiply and an add.
if(EAGLE_CUDA)
    _eagle_enable_cuda()
    set_source_files_properties(Kernels.cpp PROPERTIES LANGUAGE CUDA
                                COMPILE_OPTIONS "--fmad=false;-Xcompiler=-ffp-contract=off")
    # As PTX alone, which the driver compiles once for whatever GPU the command meets.
    set_target_properties(eagle_kernels PROPERTIES CUDA_ARCHITECTURES 75-virtual)
else()
    set_source_files_properties(Kernels.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()

# CLI11 runs once, and takes three times as long to compile with optimisation. It is linked last, since the linker keeps
# its first copy of each of std::string's functions.
add_library(eagle_command_line STATIC CommandLine.cpp)
target_link_libraries(eagle_command_line PRIVATE eagle::eagle CLI11::CLI11)
target_compile_options(eagle_command_line PRIVATE -O0)

add_executable(eagle_command main.cpp)
add_executable(eagle::command ALIAS eagle_command)
# An MPI outside the system's folders is still found once the command is installed.
set_target_properties(eagle_command PROPERTIES OUTPUT_NAME eagle INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(eagle_command PRIVATE eagle_command_parts eagle::io eagle::plugin eagle_command_line)
