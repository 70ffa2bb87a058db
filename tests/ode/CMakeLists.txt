eagle_add_test(ode HOST Fehlberg78Test.cpp BOTH SolveTest.cpp)
