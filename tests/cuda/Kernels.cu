#include "Kernels.h"

namespace {

__device__ int thread() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

}  // namespace

__global__ void addOne(int* values, int n) {
    if (thread() < n) values[thread()] += 1;
}

__global__ void addAmount(int* values, std::int64_t n, int amount) {
    if (thread() < n) values[thread()] += amount;
}

__global__ void multiply(int* values, int factor) { values[thread()] *= factor; }

__global__ void addOnePerBlock(int* values, int samplesPerBlock, int n) {
    for (unsigned k = threadIdx.x; k < samplesPerBlock; k += blockDim.x) {
        const unsigned i = blockIdx.x * samplesPerBlock + k;
        if (i < n) values[i] += 1;
    }
}

__global__ void addOneStriding(int* values, int n) {
    for (int i = thread(); i < n; i += static_cast<int>(gridDim.x * blockDim.x)) values[i] += 1;
}

__global__ void reportShape(int* shape) {
    shape[0] = static_cast<int>(gridDim.x);
    shape[1] = static_cast<int>(blockDim.x);
}

__global__ void oddCounts(int* values, short narrow, float real) { values[0] = narrow + static_cast<int>(real); }

extern "C" __global__ void addOneUnmangled(int* values, int n) {
    if (thread() < n) values[thread()] += 1;
}
