eagle_add_program(bench_cpu HOST cpu.cpp)
eagle_add_program(bench_gpu GPU gpu.cu)
