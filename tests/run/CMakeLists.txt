eagle_add_test(run JOINED BOTH ForEachTest.cpp RunUntilDoneTest.cpp GPU StreamTest.cu)

if(EAGLE_CUDA)
    eagle_add_test(nvrtc QUICK HOST NvrtcTest.cpp LINK CUDA::nvrtc)
    list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
    target_compile_definitions(test_nvrtc PRIVATE EAGLE_HEADERS="${PROJECT_SOURCE_DIR}/include"
                                                  TOOLKIT_HEADERS="${toolkit_headers}")
endif()
