# libFuzzer's programs for the readers of users' files. They need clang, and a folder with a few sample files:
#   cmake -B build-fuzz -DEAGLE_CUDA=OFF -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
#       -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
#   cmake --build build-fuzz --target fuzz_table && build-fuzz/bin/fuzz_table -max_total_time=120 SAMPLES/
if(TARGET eagle::io AND TARGET eagle::plugin)
    eagle_add_program(fuzz_table HOST Table.cpp LINK eagle::io -fsanitize=fuzzer)
    eagle_add_program(fuzz_manifest HOST Manifest.cpp LINK eagle::plugin -fsanitize=fuzzer)
    set_target_properties(fuzz_table fuzz_manifest PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
