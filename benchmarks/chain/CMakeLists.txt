eagle_add_program(bench_chain GPU Chain.cu)
