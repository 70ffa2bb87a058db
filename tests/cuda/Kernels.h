// The kernels of the graph tests. The C++ compiler sees them as functions whose addresses name them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

__global__ void addOne(int* values, int n);
__global__ void addAmount(int* values, std::int64_t n, int amount);
__global__ void multiply(int* values, int factor);
__global__ void addOnePerBlock(int* values, int samplesPerBlock, int n);
__global__ void addOneStriding(int* values, int n);
__global__ void reportShape(int* shape);
__global__ void oddCounts(int* values, short narrow, float real);
extern "C" __global__ void addOneUnmangled(int* values, int n);
__global__ void foreignKernel();
