#include "Mixed.h"

#include "support/Gpu.h"

namespace {

TEST(MixedFiles, EachRunsItsOwnCopyOfABodyOnSharedArrays) {
    for (const auto run : {runFromBaseline, runFromNative}) {
        const eagle::Array<double> x(eagle::Device::cpu(), std::vector(11, 9.0));
        const int width = run(x);
        EXPECT_EQ(x.download(), std::vector(11, 3.0 + width));
    }
}

using MixedFilesOnGpu = support::GpuTest;

TEST_F(MixedFilesOnGpu, EachHasItsOwnBestDevice) {
    unsetenv("EAGLE_DEVICE");
    EXPECT_FALSE(eagle::Device::best().isCuda());
    const eagle::Array<double> x(bestOfNative(), {9.0});
    EXPECT_THROW(runFromBaseline(x), eagle::Error);
    runFromNative(x);
    EXPECT_EQ(x.download(), std::vector{4.0});
}

}  // namespace
