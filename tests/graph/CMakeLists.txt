eagle_add_test(graph HOST Allocations.cpp BOTH PipelineTest.cpp GPU OnStreamTest.cu)
