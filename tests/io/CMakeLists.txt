if(TARGET eagle::io)
    find_package(ZLIB REQUIRED)
    eagle_add_test(io QUICK HOST CsvReaderTest.cpp CsvWriterTest.cpp NpyTest.cpp LINK eagle::io ZLIB::ZLIB)
endif()
