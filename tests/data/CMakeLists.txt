eagle_add_test(data HOST ArrayTest.cpp DeviceTest.cpp FaultLogTest.cpp)
eagle_optimise_less(test_data 0)
