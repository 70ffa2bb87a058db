if(NOT TARGET eagle_command)
    return()
endif()

eagle_add_program(bench_plugin BOTH main.cpp LINK eagle::plugin)
foreach(name IN ITEMS oscillator axpy wander lorenz)
    eagle_add_own_plugin(${name})
    add_dependencies(bench_plugin ${name})
endforeach()
