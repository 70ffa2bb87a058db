# The compiled target eagle::plugin. What the system lacks of its two dependencies is fetched.
add_library(eagle_plugin STATIC Abi1.cpp Arguments.cpp Build.cpp Code.cpp Compilers.cpp CpuLibrary.cpp CpuVariants.cpp
                                Description.cpp Files.cpp Folder.cpp Manifest.cpp Plugin.cpp)
add_library(eagle::plugin ALIAS eagle_plugin)
set_target_properties(eagle_plugin PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(eagle_plugin PUBLIC eagle::eagle PRIVATE ${CMAKE_DL_LIBS})

target_link_libraries(eagle_plugin PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

find_package(ZLIB QUIET)
set(EAGLE_USES_SYSTEM_ZLIB ${ZLIB_FOUND} PARENT_SCOPE)
if(ZLIB_FOUND)
    target_link_libraries(eagle_plugin PRIVATE ZLIB::ZLIB)
else()
    enable_language(C)
    FetchContent_Declare(zlib GIT_REPOSITORY https://github.com/madler/zlib GIT_TAG v1.3.1 GIT_SHALLOW ON
                         SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(zlib)
    target_sources(eagle_plugin PRIVATE ${zlib_SOURCE_DIR}/crc32.c)
    target_include_directories(eagle_plugin SYSTEM PRIVATE ${zlib_SOURCE_DIR})
endif()
