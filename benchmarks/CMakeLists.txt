add_subdirectory(chain)
add_subdirectory(ensemble)
add_subdirectory(filtering)
add_subdirectory(pipeline)
