# build/bin/eagle. The name `eagle` is the library's target.
find_package(CLI11 REQUIRED)
add_executable(eagle_command main.cpp)
add_executable(eagle::command ALIAS eagle_command)
# An MPI outside the system's folders is still found once the command is installed.
set_target_properties(eagle_command PROPERTIES OUTPUT_NAME eagle INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(eagle_command PRIVATE eagle::eagle eagle::io eagle::plugin)
target_compile_definitions(eagle_command PRIVATE EAGLE_SOURCE_HEADERS="${PROJECT_SOURCE_DIR}/include"
                                                 EAGLE_TOOLKIT_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}")

target_compile_definitions(eagle_command PRIVATE EAGLE_MPI=$<BOOL:${EAGLE_MPI}>)
if(EAGLE_MPI)
    target_link_libraries(eagle_command PRIVATE eagle::distributed)
endif()

add_library(eagle_columns STATIC Columns.cpp)
target_link_libraries(eagle_columns PUBLIC eagle::eagle)
target_link_libraries(eagle_command PRIVATE eagle_columns)
# A column's statistics combine partly on the device and partly on the host, so neither may fuse a multiply and an add.
if(EAGLE_CUDA)
    _eagle_enable_cuda()
    set_source_files_properties(Columns.cpp PROPERTIES LANGUAGE CUDA
                                COMPILE_OPTIONS "--fmad=false;-Xcompiler=-ffp-contract=off")
    # As PTX alone, which the driver compiles once for whatever GPU the command meets.
    set_target_properties(eagle_columns PROPERTIES CUDA_ARCHITECTURES 75-virtual)
else()
    set_source_files_properties(Columns.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()

# CLI11 runs once, and takes three times as long to compile with optimisation. It is linked last, since the linker keeps
# its first copy of each of std::string's functions.
add_library(eagle_command_line STATIC CommandLine.cpp)
target_link_libraries(eagle_command_line PRIVATE eagle::eagle CLI11::CLI11)
target_compile_options(eagle_command_line PRIVATE -O0)
target_link_libraries(eagle_command PRIVATE eagle_command_line)
