eagle_add_program(bench_pipeline_cpu HOST cpu.cpp)
eagle_add_program(bench_pipeline_gpu GPU gpu.cu)
