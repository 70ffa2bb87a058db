eagle_add_test(muda QUICK GPU MudaTest.cu)
