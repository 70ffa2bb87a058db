eagle_add_test(reduction BOTH ReductionTest.cpp)
