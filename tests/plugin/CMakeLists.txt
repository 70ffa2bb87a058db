if(NOT TARGET eagle_command)
    return()
endif()

set(folder ${PROJECT_BINARY_DIR}/plugins)
set(plugins fall spring stroll count family dosed)
foreach(name IN LISTS plugins)
    eagle_add_own_plugin(${name})
endforeach()
eagle_add_own_plugin(walk ALWAYS_GPU)  # these two show that nvcc takes each kind of kernel
eagle_add_own_plugin(brownian ALWAYS_GPU)

# What version 1 of the format left behind.
foreach(name IN ITEMS halve coast)
    add_library(${name} MODULE version-1/${name}.c version-1/Header.c)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
endforeach()
configure_file(version-1/manifest.json ${folder}/manifest-1.json COPYONLY)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    find_program(EAGLE_OTHER_CXX NAMES clang++ g++)
else()
    find_program(EAGLE_OTHER_CXX NAMES g++ clang++)
endif()

eagle_add_test(plugin QUICK HOST BuildTest.cpp FormatTest.cpp RunTest.cpp LINK eagle::plugin)
add_dependencies(test_plugin ${plugins} walk brownian halve coast)
target_compile_definitions(test_plugin PRIVATE EAGLE_HEADERS="${PROJECT_SOURCE_DIR}/include"
                           EAGLE_CXX="${CMAKE_CXX_COMPILER}" EAGLE_OTHER_CXX="${EAGLE_OTHER_CXX}"
                           $<$<BOOL:${EAGLE_CUDA}>:EAGLE_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}">)
