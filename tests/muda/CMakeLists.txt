eagle_add_test(muda GPU MudaTest.cu)
if(TARGET test_muda)
    target_compile_options(test_muda PRIVATE -Xcompiler=-O0)  # its host code need not be fast, only quick to build
endif()
