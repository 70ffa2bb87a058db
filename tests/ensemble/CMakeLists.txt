eagle_add_test(ensemble QUICK BOTH EnsembleTest.cpp)

if(TARGET eagle_checkpoint)
    target_link_libraries(test_ensemble PRIVATE eagle::checkpoint)
    target_compile_definitions(test_ensemble PRIVATE EAGLE_CHECKPOINTS)
endif()

# The same tests, with each ensemble shared among real ranks.
if(EAGLE_MPI)
    target_link_libraries(test_ensemble PRIVATE eagle::distributed)
    target_compile_definitions(test_ensemble PRIVATE EAGLE_MPI)
    foreach(ranks 1 2 3)
        add_test(NAME ensemble.ranks${ranks} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../support/mpirun -n ${ranks}
                                                     $<TARGET_FILE:test_ensemble> --gtest_brief=1)
        set_tests_properties(ensemble.ranks${ranks} PROPERTIES TIMEOUT 300)
    endforeach()

    add_executable(bound_ranks BoundRanks.cpp)
    target_link_libraries(bound_ranks PRIVATE eagle::distributed)
    add_test(NAME ensemble.bound COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../support/mpirun -n 2 $<TARGET_FILE:bound_ranks>)
    set_tests_properties(ensemble.bound PROPERTIES TIMEOUT 300 ENVIRONMENT "OMP_PROC_BIND=close;OMP_PLACES=threads")
endif()
