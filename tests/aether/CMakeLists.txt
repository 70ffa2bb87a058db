eagle_add_test(aether HOST PacketTest.cpp DualTest.cpp BOTH KeepsWritesTest.cpp MathTest.cpp)
