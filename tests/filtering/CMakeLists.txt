eagle_add_test(filtering BOTH ScannerTest.cpp)
