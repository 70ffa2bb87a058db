eagle_add_test(filtering LIGHT BOTH ScannerTest.cpp)
