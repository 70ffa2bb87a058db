if(TARGET eagle_command)
    eagle_add_test(command HOST CommandTest.cpp LINK eagle::io eagle::plugin)
    target_include_directories(test_command PRIVATE ${PROJECT_SOURCE_DIR}/apps)
    target_compile_options(test_command PRIVATE -O0)  # the command does the work
    add_dependencies(test_command eagle_command fall walk spring)
endif()
