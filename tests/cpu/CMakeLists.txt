eagle_add_test(cpu HOST HostTest.cpp ControlGroupTest.cpp TeamTest.cpp)
