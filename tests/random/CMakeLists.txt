eagle_add_test(random HOST VariatesTest.cpp BOTH MonteCarloTest.cpp)
