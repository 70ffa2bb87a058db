eagle_add_program(bench_monte_carlo BOTH main.cpp)
eagle_add_program(bench_stream_bits HOST stream_bits.cpp)
