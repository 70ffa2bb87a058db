if(TARGET eagle_checkpoint)
    eagle_add_test(checkpoint QUICK HOST CheckpointTest.cpp LINK eagle::checkpoint $<TARGET_NAME_IF_EXISTS:eagle_distributed>)
    target_compile_definitions(test_checkpoint PRIVATE EAGLE_MPI=$<BOOL:${EAGLE_MPI}>
                                                       MPIRUN="${PROJECT_SOURCE_DIR}/tests/support/mpirun")
endif()
