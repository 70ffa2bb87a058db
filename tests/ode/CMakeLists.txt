# These hold some twenty solvers, which take nvcc minutes. The examples run events and a stiff system on a GPU anyway.
option(EAGLE_ALL_ODE_TESTS_ON_GPU "Build every ODE test for the GPU too" OFF)
set(slow_for_nvcc DerivativesTest.cpp EventTest.cpp KindsTest.cpp NoiseTest.cpp)
if(EAGLE_ALL_ODE_TESTS_ON_GPU)
    eagle_add_test(ode HOST TablesTest.cpp BOTH SolveTest.cpp ${slow_for_nvcc})
else()
    eagle_add_test(ode HOST TablesTest.cpp ${slow_for_nvcc} BOTH SolveTest.cpp)
endif()
