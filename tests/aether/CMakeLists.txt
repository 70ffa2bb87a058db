eagle_add_test(aether HOST PacketTest.cpp DualTest.cpp BOTH MathTest.cpp)
