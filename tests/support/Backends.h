// Runs one test source on each back end that its compiler has. It includes only the lower layers, since
// <eagle/eagle.h> takes nvcc three times as long.
#pragma once

#include <aether/aether.h>
#include <eagle/run/ForEach.h>
#include <eagle/run/RunUntilDone.h>
#include <eagle/run/TakesPackets.h>

#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "support/Gpu.h"
#include "support/Throws.h"

namespace support {

class OnEachBackend : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() == "cuda") needGpu();
        if (!IsSkipped() && !HasFatalFailure()) device = eagle::Device::named(GetParam());
    }

    eagle::Device device = eagle::Device::cpu();
};

inline std::vector<std::string> backends(bool withGpu = EAGLE_GPU_CODE) {
    if (withGpu) return {"cpu", "cuda"};
    return {"cpu"};
}

template <class T> bool sameBits(const T& a, const T& b) {
    return std::memcmp(&a, &b, sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison): bits are the point
}

template <class T = double> std::vector<T> uniform(std::size_t n, double low, double high, unsigned seed) {
    std::mt19937_64 random(seed);
    std::uniform_real_distribution<double> distribution(low, high);
    std::vector<T> values(n);
    for (T& value : values) value = static_cast<T>(distribution(random));
    return values;
}

}  // namespace support

/// Declares a suite for TEST_P, whose tests have a `device`.
#define BACKEND_SUITE(Suite)                                                                 \
    class Suite : public support::OnEachBackend {}; /* NOLINT(bugprone-macro-parentheses) */ \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(support::backends()),                \
                             [](const auto& each) { return each.param; })
