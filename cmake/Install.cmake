# cmake --install, and CPack's archive. The package holds no absolute path, so it may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/eagle)

# The command looks for the headers in ../include, so these two folders are fixed.
function(_eagle_install target name)
    if(TARGET ${target})
        set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
        install(TARGETS ${target} EXPORT eagle-${name} RUNTIME DESTINATION bin INCLUDES DESTINATION include)
        install(EXPORT eagle-${name} NAMESPACE eagle:: FILE ${name}Target.cmake DESTINATION ${package})
    endif()
endfunction()

install(DIRECTORY include/ DESTINATION include)
_eagle_install(eagle eagle)
foreach(name IN ITEMS io plugin distributed command)
    _eagle_install(eagle_${name} ${name})
endforeach()

set(built_with_cuda OFF)
if(EAGLE_CUDA)
    set(built_with_cuda ON)
endif()
configure_file(cmake/eagleConfig.cmake.in package/eagleConfig.cmake @ONLY)
write_basic_package_version_file(package/eagleConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/Backend.cmake cmake/Plugins.cmake ${PROJECT_BINARY_DIR}/package/eagleConfig.cmake
              ${PROJECT_BINARY_DIR}/package/eagleConfigVersion.cmake DESTINATION ${package})
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples schema DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_SOURCE_GENERATOR TGZ)
    set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/([.]git|build[^/]*)/")
    set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_STRIP_FILES ON)
    set(CPACK_VERBATIM_VARIABLES ON)
    include(CPack)
endif()
