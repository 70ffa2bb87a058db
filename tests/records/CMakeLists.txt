eagle_add_test(records LIGHT BOTH RecordsTest.cpp)
