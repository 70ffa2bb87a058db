if(TARGET eagle_command)
    eagle_add_test(command HOST ClusterTest.cpp CommandTest.cpp RowsTest.cpp LINK eagle_command_parts)
    target_include_directories(test_command PRIVATE ${PROJECT_SOURCE_DIR}/apps)
    target_compile_options(test_command PRIVATE -O0)  # the command does the work
    target_compile_definitions(test_command PRIVATE EAGLE_MPI=$<BOOL:${EAGLE_MPI}>)
    configure_file(../support/mpirun ${PROJECT_BINARY_DIR}/bin/test_mpirun COPYONLY)
    add_dependencies(test_command eagle_command fall walk spring stroll)
endif()
