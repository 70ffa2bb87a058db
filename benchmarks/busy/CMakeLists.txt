eagle_add_program(bench_busy HOST main.cpp)
