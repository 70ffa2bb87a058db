// A kernel that is built for another GPU than the tests' own.
__global__ void foreignKernel() {}
