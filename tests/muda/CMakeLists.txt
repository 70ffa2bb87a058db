eagle_add_test(muda GPU MudaTest.cu)
eagle_optimise_less(test_muda 0)
