// Skips a test that needs a GPU on a machine without one. With EAGLE_REQUIRE_GPU=1 the test fails instead.
#pragma once

#include <eagle/core/Config.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>

#if EAGLE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace support {

inline bool hasGpu() {
    int count = 0;
#if EAGLE_CUDA
    if (cudaGetDeviceCount(&count) != cudaSuccess) cudaGetLastError();
#endif
    return count > 0;
}

/// Call from a fixture's SetUp.
inline void needGpu() {
    if (hasGpu()) return;
    const char* required = std::getenv("EAGLE_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << "EAGLE_REQUIRE_GPU=1, but there is no GPU";
    GTEST_SKIP() << "no GPU";
}

class GpuTest : public testing::Test {
protected:
    void SetUp() override { needGpu(); }
};

/// While it lives, a new Device allocates as on a GPU without memory pools.
class WithoutPools {
public:
    WithoutPools() : wasSet_(std::getenv(name) != nullptr) { setenv(name, "0", 1); }
    WithoutPools(const WithoutPools&) = delete;
    WithoutPools& operator=(const WithoutPools&) = delete;
    ~WithoutPools() {
        if (!wasSet_) unsetenv(name);
    }

private:
    static constexpr const char* name = "EAGLE_GPU_POOL";
    bool wasSet_;
};

}  // namespace support
