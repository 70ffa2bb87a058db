if(NOT TARGET eagle_command)
    return()
endif()

# One kind of GPU, which keeps the build short: the first of this project's own, or else the default.
string(REGEX MATCH "^[0-9]+" architecture "${CMAKE_CUDA_ARCHITECTURES}")
foreach(name IN ITEMS fall walk spring)
    eagle_add_plugin(${name} SOURCE ${name}.cpp OUTPUT ${PROJECT_BINARY_DIR}/plugins/${name}.eagle
                     GPU_ARCHITECTURES ${architecture})
endforeach()
