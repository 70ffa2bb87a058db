eagle_add_test(data QUICK HOST ArrayTest.cpp DeviceTest.cpp FaultLogTest.cpp)
