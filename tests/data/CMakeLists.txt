eagle_add_test(data HOST ArrayTest.cpp DeviceTest.cpp)
