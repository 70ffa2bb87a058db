// No body runs here, so g++ compiles these for the GPU as well.
#include <numeric>

#include "support/Backends.h"

namespace {

using eagle::Array;
using support::throwsSaying;

class Arrays : public support::OnEachBackend {};
INSTANTIATE_TEST_SUITE_P(, Arrays, testing::ValuesIn(support::backends(EAGLE_CUDA)),
                         [](const auto& each) { return each.param; });

TEST_P(Arrays, StartAtZeroEvenInMemoryUsedBefore) {
    for (int round = 0; round < 3; ++round) {
        const Array<int> array(device, 10'000);
        EXPECT_EQ(array.download(), std::vector(10'000, 0));
        array.upload(std::vector(10'000, -1));
    }
}

TEST_P(Arrays, ComeBackAsTheyWentUp) {
    const std::vector<bool> flags{true, false, true};
    EXPECT_EQ(Array<bool>(device, flags).download(), flags);
    EXPECT_EQ(Array<double>(device, {1.5}).download(), std::vector{1.5});
    EXPECT_TRUE(Array<double>(device, 0).download().empty());
    EXPECT_TRUE((Array<aether::Vec<float, 3>>(device, 0).download().empty()));
}

TEST_P(Arrays, StoreVectorsComponentByComponent) {
    const std::vector<aether::Vec<int, 2>> points{{1, 2}, {3, 4}, {5, 6}};
    const Array<aether::Vec<int, 2>> array(device, points);
    EXPECT_EQ(array.download(), points);
    EXPECT_EQ(Array<int>::borrow(device, array.data(), 6).download(), (std::vector{1, 3, 5, 2, 4, 6}));
}

TEST_P(Arrays, AreSharedHandles) {
    const Array<int> first(device, 2);
    const Array<int> second = first;  // NOLINT(performance-unnecessary-copy-initialization)
    second.upload({4, 5});
    EXPECT_EQ(first.download(), (std::vector{4, 5}));
}

TEST_P(Arrays, RefuseAnUploadOfAnotherLength) {
    const Array<int> array(device, {1, 2});
    EXPECT_TRUE(throwsSaying({"Array::upload", "3 values", "array of 2"}, [&] { array.upload({7, 8, 9}); }));
    EXPECT_EQ(array.download(), (std::vector{1, 2}));
}

TEST_P(Arrays, RefuseLengthsThatDoNotFit) {
    EXPECT_TRUE(throwsSaying({"1000000000000000 elements of 8 bytes", "memory", GetParam()},
                             [&] { return Array<double>(device, 1'000'000'000'000'000); }));
    EXPECT_TRUE(throwsSaying({"do not fit"}, [&] { return Array<double>(device, (std::size_t{1} << 61) + 1); }));
    EXPECT_TRUE(throwsSaying({"negative"}, [&] { return Array<char>(device, -1); }));
    EXPECT_EQ(Array<int>(device, 1).download(), std::vector{0});
}

TEST_P(Arrays, RefuseToBorrowNothing) {
    EXPECT_TRUE(throwsSaying({"Array::borrow", "null"}, [&] { Array<int>::borrow(device, nullptr, 3); }));
    EXPECT_EQ(Array<int>::borrow(device, nullptr, 0).size(), 0);
}

TEST_P(Arrays, ScalarsHoldOneValue) {
    const eagle::Scalar<double> scalar(device, 1.5);
    EXPECT_EQ(scalar.download(), 1.5);
    scalar.upload(-2);
    EXPECT_EQ(scalar.download(), -2);
}

}  // namespace
