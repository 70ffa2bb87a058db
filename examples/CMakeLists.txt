# Each numbered example is a program, and a test that compares its output with the file beside it.
function(check_example test example expected)
    add_test(NAME example.${test} COMMAND sh ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_output.sh
                                          $<TARGET_FILE:${example}> ${CMAKE_CURRENT_SOURCE_DIR}/${expected})
    set_tests_properties(example.${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${ARGN}")
endfunction()

# A .cu file needs a GPU. A .cpp file prints the same on each back end.
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS [0-9]*.cu [0-9]*.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM example)
    set(quick QUICK)
    if(example MATCHES "particle_loop|many_darts|critical_slab")  # these would run for a minute
        set(quick LIGHT)
    endif()
    if(source MATCHES "cpp$")
        eagle_add_program(${example} ${quick} BOTH ${source})
        check_example(${example}.cpu ${example} ${example}.expected.txt EAGLE_DEVICE=cpu)
        if(EAGLE_GPU_PROGRAMS)
            check_example(${example}.cuda ${example} ${example}.expected.txt EAGLE_DEVICE=cuda)
        endif()
    else()
        eagle_add_program(${example} ${quick} GPU ${source})
        if(EAGLE_GPU_PROGRAMS)
            check_example(${example} ${example} ${example}.cuda.expected.txt)
        endif()
    endif()
endforeach()

add_subdirectory(reference)
if(EAGLE_IO)
    add_subdirectory(orbits)
endif()

# Never built here, since its project is a user's own, but it gives editors and the linter the source's flags.
if(EAGLE_IO AND EAGLE_PLUGINS AND EAGLE_MPI)
    add_library(drops_source OBJECT EXCLUDE_FROM_ALL projects/components/drops.cpp)
    target_link_libraries(drops_source PRIVATE eagle::io eagle::plugin eagle::distributed)
endif()
