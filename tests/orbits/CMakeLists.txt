if(TARGET orbits)
    eagle_add_test(orbits QUICK HOST CalendarTest.cpp CatalogueTest.cpp ElementsTest.cpp ProgramTest.cpp
        LINK orbits_catalogue)
    target_compile_definitions(test_orbits PRIVATE ORBITS_PROGRAM="$<TARGET_FILE:orbits>")
    add_dependencies(test_orbits orbits)
endif()
