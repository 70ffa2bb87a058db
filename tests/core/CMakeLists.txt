eagle_add_test(core QUICK HOST DependencyTrackerTest.cpp DotTest.cpp ErrorTest.cpp StatusTest.cpp)
