eagle_add_test(resizer QUICK HOST ResizerTest.cpp)

if(EAGLE_CUDA)
    add_library(kernels OBJECT Kernels.cu)
    target_link_libraries(kernels PRIVATE eagle::eagle)

    # Machine code for one old GPU and no PTX, which any other GPU cannot run.
    add_library(foreign_kernel OBJECT ForeignKernel.cu)
    set_target_properties(foreign_kernel PROPERTIES CUDA_ARCHITECTURES 75-real)

    # The tests go to the C++ compiler, which shows that the module needs no nvcc.
    eagle_add_test(cuda QUICK HOST CaptureTest.cpp GraphTest.cpp ResizeTest.cpp LINK kernels foreign_kernel)
endif()
