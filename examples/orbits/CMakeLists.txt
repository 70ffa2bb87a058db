if(NOT TARGET eagle::io)
    return()
endif()
find_package(CLI11 REQUIRED)

# What never meets the GPU is a library of its own, which nvcc is spared and the tests share.
add_library(orbits_catalogue STATIC
    Calendar.cpp Catalogue.cpp Columns.cpp DateReader.cpp Elements.cpp OrbitReader.cpp Results.cpp)
target_include_directories(orbits_catalogue PUBLIC .)
target_link_libraries(orbits_catalogue PUBLIC eagle::io)

set_source_files_properties(Options.cpp PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 is slow to optimise
eagle_add_program(orbits BOTH main.cpp HOST Options.cpp LINK orbits_catalogue CLI11::CLI11)
