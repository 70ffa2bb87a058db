eagle_add_test(core HOST ErrorTest.cpp)
