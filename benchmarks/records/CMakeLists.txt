eagle_add_program(bench_records BOTH main.cpp)
