# libFuzzer's programs for the readers of users' files. They need clang; docs/building.md says how to run them.
if(TARGET eagle::io AND TARGET eagle::plugin)
    eagle_add_program(fuzz_table HOST Table.cpp LINK eagle::io -fsanitize=fuzzer)
    eagle_add_program(fuzz_manifest HOST Manifest.cpp LINK eagle::plugin -fsanitize=fuzzer)
    set_target_properties(fuzz_table fuzz_manifest PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
