if(TARGET eagle::io)
    eagle_add_test(io HOST CsvReaderTest.cpp CsvWriterTest.cpp NpyTest.cpp LINK eagle::io)
endif()
