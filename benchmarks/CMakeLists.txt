add_subdirectory(chain)
add_subdirectory(ensemble)
