eagle_add_test(aether HOST PacketTest.cpp BOTH MathTest.cpp)
