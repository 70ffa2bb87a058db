eagle_add_test(random HOST VariatesTest.cpp BOTH GeneratorsTest.cpp GridsTest.cpp MonteCarloTest.cpp)
