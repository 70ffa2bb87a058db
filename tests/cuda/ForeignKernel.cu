// A kernel that is built for another GPU than the tests' own.
#include "Kernels.h"

__global__ void foreignKernel() {}
