# These hold some thirty solvers, which take nvcc minutes. The examples run events and a stiff system on a GPU anyway.
option(EAGLE_ALL_ODE_TESTS_ON_GPU "Build every ODE test for the GPU too" OFF)
set(slow_for_nvcc HOST)
if(EAGLE_ALL_ODE_TESTS_ON_GPU)
    set(slow_for_nvcc BOTH)
endif()

eagle_add_test(ode HOST TablesTest.cpp BOTH SolveTest.cpp ${slow_for_nvcc} BitsTest.cpp NoiseTest.cpp)
eagle_add_test(ode_events LIGHT ${slow_for_nvcc} EventTest.cpp)
eagle_add_test(ode_states QUICK ${slow_for_nvcc} DerivativesTest.cpp KindsTest.cpp)
eagle_add_test(ode_models QUICK ${slow_for_nvcc} ModelsTest.cpp)
eagle_add_test(ode_outputs QUICK ${slow_for_nvcc} OutputsTest.cpp)
