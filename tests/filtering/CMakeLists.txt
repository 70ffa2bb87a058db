eagle_add_test(filtering BOTH ScannerTest.cpp)
eagle_optimise_less(test_filtering 1)
