# Each numbered example is a program, and a test that compares its output with the file beside it.
foreach(example 01_capture_replay 02_resize 03_two_streams 04_device_launch)
    eagle_add_program(${example} GPU ${example}.cu)
    if(TARGET ${example})
        add_test(NAME example.${example}
                 COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check_output.sh $<TARGET_FILE:${example}>
                         ${CMAKE_CURRENT_SOURCE_DIR}/${example}.cuda.expected.txt)
        set_tests_properties(example.${example} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
    endif()
endforeach()

# This one prints the same on each back end.
eagle_add_program(08_barrier_option BOTH 08_barrier_option.cpp)
foreach(device cpu cuda)
    if(device STREQUAL cpu OR EAGLE_CUDA)
        add_test(NAME example.08_barrier_option.${device}
                 COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check_output.sh $<TARGET_FILE:08_barrier_option>
                         ${CMAKE_CURRENT_SOURCE_DIR}/08_barrier_option.expected.txt)
        set_tests_properties(example.08_barrier_option.${device}
                             PROPERTIES ENVIRONMENT EAGLE_DEVICE=${device} SKIP_RETURN_CODE 77 TIMEOUT 300)
    endif()
endforeach()

if(EAGLE_IO)
    add_subdirectory(orbits)
endif()
