# The snippets of the manual's reference pages, and the shell transcripts that it quotes.
eagle_add_program(reference_gpu QUICK GPU gpu.cu)
if(EAGLE_GPU_PROGRAMS)
    check_example(reference.gpu reference_gpu gpu.expected.txt)
endif()

if(NOT TARGET eagle_command)
    return()
endif()
eagle_add_program(reference QUICK HOST main.cpp LINK eagle::io eagle::plugin eagle::checkpoint)
add_dependencies(reference eagle_command)

# The transcript builds the plugin. This is never built, but gives editors and the linter its flags.
add_library(reference_plugin_source OBJECT EXCLUDE_FROM_ALL ../plugin/fall.cpp)
target_link_libraries(reference_plugin_source PRIVATE eagle::eagle)
target_compile_definitions(reference_plugin_source PRIVATE EAGLE_DEPLOYED)

set(plugin_transcripts ../plugin/transcript.txt)
if(EAGLE_MPI)
    target_link_libraries(reference PRIVATE eagle::distributed)
    target_compile_definitions(reference PRIVATE EAGLE_MPI)
    list(APPEND plugin_transcripts ../plugin/ranks.txt)
endif()

find_package(Python3 3.10 QUIET)
if(Python3_Interpreter_FOUND AND NOT CMAKE_CROSSCOMPILING)
    set(check Python3::Interpreter ../check_transcript.py ${PROJECT_BINARY_DIR})
    add_test(NAME example.reference COMMAND ${check} transcript.txt)
    add_test(NAME example.plugin COMMAND ${check} ${plugin_transcripts})
    set_tests_properties(example.reference example.plugin PROPERTIES TIMEOUT 300
                                                                     WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
