eagle_add_test(graph QUICK JOINED HOST Allocations.cpp BOTH PipelineTest.cpp RandomPipelineTest.cpp GPU OnStreamTest.cu)
