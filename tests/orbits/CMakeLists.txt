if(TARGET orbits)
    eagle_add_test(orbits HOST CalendarTest.cpp CatalogueTest.cpp ElementsTest.cpp ProgramTest.cpp
        LINK orbits_catalogue)
    target_compile_definitions(test_orbits PRIVATE ORBITS_PROGRAM="$<TARGET_FILE:orbits>")
    eagle_optimise_less(test_orbits 0)
    add_dependencies(test_orbits orbits)
endif()
