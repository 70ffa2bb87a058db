eagle_add_program(bench_filtering_cpu HOST cpu.cpp)
eagle_add_program(bench_filtering_gpu GPU gpu.cu)
