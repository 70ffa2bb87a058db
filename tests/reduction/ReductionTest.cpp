// Reductions and scans, against closed forms and against the documented tree written as a plain recursion.
#include <eagle/filtering/Scanner.h>
#include <eagle/graph/ControlFlow.h>
#include <eagle/graph/GraphPipeline.h>
#include <eagle/reduction/Reduce.h>
#include <eagle/reduction/Scan.h>
#if EAGLE_CUDA
#include <eagle/cuda.h>
#endif

#include <bit>
#include <cmath>
#include <numeric>

#include "support/Backends.h"

namespace {

using eagle::Array;
using eagle::reduce;
using eagle::Sum;
using eagle::filtering::Scanner;
using support::sameBits;
using support::throwsSaying;

BACKEND_SUITE(Reduce);
BACKEND_SUITE(Scan);

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// Around the ends of each back end's runs, warps and tiles.
constexpr std::size_t lengths[] = {1, 2, 7, 8, 9, 64, 255, 1023, 1024, 2047, 2048, 2049, 4096, 4097, 8192, 100'003};

/// Of both signs and many sizes, so that any other order of additions rounds differently.
template <class T> std::vector<T> rough(std::size_t n) {
    std::vector<T> values = support::uniform<T>(n, -1, 1, n);
    for (std::size_t i = 0; i < n; ++i) values[i] *= static_cast<T>(1 << (i * 7 % 13));
    return values;
}

template <class T> T treeSum(const T* values, std::size_t n) {
    if (n == 1) return *values;
    const std::size_t left = std::bit_floor(n - 1);
    return treeSum(values, left) + treeSum(values + left, n - left);
}

/// Element m is the sum of the first m values.
template <class T> std::vector<T> treePrefixes(const std::vector<T>& values) {
    std::vector<T> prefixes(values.size() + 1);
    for (std::size_t m = 1; m <= values.size(); ++m) {
        const std::size_t start = m & (m - 1);
        prefixes[m] = prefixes[start] + treeSum(&values[start], m - start);
    }
    return prefixes;
}

template <class T> void expectTheTree(const eagle::Device& device, std::size_t n) {
    const std::vector<T> values = rough<T>(n);
    const std::vector<T> prefixes = treePrefixes(values);
    const Array<T> x(device, values);
    const Array<T> out(device, n);
    EXPECT_EQ(reduce(device, Sum{}, x).download(), treeSum(values.data(), n)) << n;
    eagle::inclusiveScan(device, Sum{}, x, out);
    EXPECT_TRUE(out.download() == std::vector(prefixes.begin() + 1, prefixes.end())) << n;
    eagle::exclusiveScan(device, Sum{}, x, x);
    EXPECT_TRUE(x.download() == std::vector(prefixes.begin(), prefixes.end() - 1)) << n;
}

TEST_P(Reduce, FloatSumsAndScansFollowTheDocumentedTree) {
    for (const std::size_t n : lengths) {
        expectTheTree<double>(device, n);
        expectTheTree<float>(device, n);
    }
    expectTheTree<float>(device, 4096 * 4096 + 4097);  // three levels of tiles on either back end
}

TEST(ReduceOnCpu, TheThreadCountChangesNoBit) {
    for (const int threads : {1, 3, 7}) expectTheTree<double>(eagle::Device::cpu(threads), 300'001);
}

TEST_P(Reduce, TheAddressChangesNoBitAndChunksCombineToTheWhole) {
    constexpr std::size_t chunk = 8192;
    const std::vector<double> values = rough<double>(5 * chunk + 100);
    const Array<double> all(device, values);
    std::vector<double> parts;
    for (std::size_t first = 1; first < values.size(); first += chunk) {
        const auto part = Array<double>::borrow(device, all.data() + first, std::min(chunk, values.size() - first));
        parts.push_back(reduce(device, Sum{}, part).download());
        eagle::inclusiveScan(device, Sum{}, part, part);
        EXPECT_EQ(part.download()[63], treeSum(&values[first], 64));
    }
    EXPECT_EQ(reduce(device, Sum{}, Array<double>(device, parts)).download(), treeSum(&values[1], values.size() - 1));
}

TEST_P(Reduce, SignedZerosInfinitiesAndNansComeThrough) {
    const auto of = [&](auto op, const std::vector<double>& values) {
        return reduce(device, op, Array<double>(device, values)).download();
    };
    EXPECT_TRUE(sameBits(of(Sum{}, std::vector(5001, -0.0)), -0.0));
    EXPECT_TRUE(sameBits(of(Sum{}, {-0.0, 0.0, -0.0}), 0.0));
    EXPECT_EQ(of(Sum{}, {1, infinity, 2}), infinity);
    EXPECT_TRUE(std::isnan(of(Sum{}, {-infinity, 1, infinity})));
    EXPECT_TRUE(sameBits(of(eagle::Min{}, {0.0, -0.0}), 0.0));
    EXPECT_TRUE(sameBits(of(eagle::Max{}, {-0.0, 0.0}), -0.0));
    EXPECT_EQ(of(eagle::ArgMin{}, {infinity, infinity}).index, 0);
    EXPECT_TRUE(std::isnan(of(eagle::Variance{}, {infinity})));

    for (const std::size_t place : {0, 5, 4100, 8998}) {
        std::vector<double> values = rough<double>(9000);
        values[place] = values.back() = notANumber;
        EXPECT_TRUE(std::isnan(of(Sum{}, values)));
        EXPECT_TRUE(std::isnan(of(eagle::Min{}, values)));
        EXPECT_TRUE(std::isnan(of(eagle::Max{}, values)));
        EXPECT_EQ(of(eagle::ArgMin{}, values).index, place);
    }
}

TEST_P(Reduce, ExtremesAreFoundAtTheirLowestIndex) {
    for (const std::size_t n : lengths) {
        std::vector<double> values = support::uniform(n, -3000, -1, 3);
        for (double& value : values) value = std::floor(value);
        const auto least = std::min_element(values.begin(), values.end());
        const auto greatest = std::max_element(values.begin(), values.end());
        const Array<double> x(device, values);
        EXPECT_EQ(reduce(device, eagle::Min{}, x).download(), *least);
        EXPECT_EQ(reduce(device, eagle::Max{}, eagle::in(x)).download(), *greatest);
        const auto low = reduce(device, eagle::ArgMin{}, x).download();
        const auto high =
            reduce(device, eagle::ArgMax{}, Array<int>(device, std::vector<int>(values.begin(), values.end())))
                .download();
        EXPECT_TRUE(low.value == *least && low.index == std::size_t(least - values.begin())) << n;
        EXPECT_TRUE(high.value == *greatest && high.index == std::size_t(greatest - values.begin())) << n;
    }
}

TEST_P(Reduce, SmallIntegersAndFlagsDoNotWrap) {
    EXPECT_EQ(reduce(device, Sum{}, Array<std::int8_t>(device, std::vector<std::int8_t>(70'001, -128))).download(),
              -128 * 70'001);
    std::vector<bool> flags(70'001, true);
    const Array<bool> x(device, flags);
    EXPECT_TRUE(reduce(device, eagle::All{}, x).download());
    flags.back() = false;
    x.upload(flags);
    EXPECT_FALSE(reduce(device, eagle::All{}, x).download());
    EXPECT_EQ(reduce(device, Sum{}, x).download(), 70'000);
    flags.flip();
    x.upload(flags);
    EXPECT_TRUE(reduce(device, eagle::Any{}, x).download());
}

TEST_P(Reduce, VarianceSurvivesALargeMeanAndHasTheSameBitsEverywhere) {
    constexpr double n = 100'003;
    std::vector<double> values(n);
    std::iota(values.begin(), values.end(), 1e12);
    const Array<double> x(device, values);
    EXPECT_DOUBLE_EQ(reduce(device, eagle::Mean{}, x).download(), 1e12 + (n - 1) / 2);
    EXPECT_NEAR(reduce(device, eagle::Variance{}, x).download(), (n * n - 1) / 12, 1e-3);
    EXPECT_NEAR(reduce(device, eagle::Variance{.ddof = 1}, x).download(), n * (n + 1) / 12, 1e-3);
    EXPECT_TRUE(std::isnan(reduce(device, eagle::Variance{.ddof = 2}, Array<double>(device, {1, 2})).download()));

    const eagle::Device cpu = eagle::Device::cpu(1);
    for (const std::size_t length : lengths) {
        const auto on = [&](const eagle::Device& where) {
            return reduce(where, eagle::Variance{}, Array<double>(where, rough<double>(length))).download();
        };
        EXPECT_EQ(on(device), on(cpu)) << length;
    }
}

TEST_P(Reduce, VectorsGoComponentByComponent) {
    using Vec = eagle::Vec<double, 2>;
    std::vector<Vec> values;
    for (int i = 1; i <= 5001; ++i) values.push_back({1.0 * i, -2.0 * i});
    const Array<Vec> x(device, values);
    EXPECT_TRUE(reduce(device, Sum{}, x).download() == (Vec{5001 * 2501, -5001 * 5002}));
    EXPECT_TRUE(reduce(device, eagle::Min{}, x).download() == (Vec{1, -10'002}));
    eagle::inclusiveScan(device, Sum{}, x, x);
    EXPECT_TRUE(x.download()[4999] == (Vec{2500 * 5001, -5000 * 5001}));
}

/// The map x -> f[0] x + f[1], modulo 2^32.
using Affine = eagle::Vec<std::uint32_t, 2>;

/// Associative, and far from commutative.
struct ThenApply {
    EAGLE_HD Affine operator()(Affine f, Affine g) const { return {g[0] * f[0], g[0] * f[1] + g[1]}; }
    Affine identity() const { return {1, 0}; }
};

TEST_P(Reduce, AnOperatorOfTheUsersKeepsItsOrder) {
    std::mt19937 random(4);
    for (const std::size_t n : {0, 1, 9, 4096, 20'001}) {
        std::vector<Affine> maps(n);
        std::vector<Affine> before;
        Affine all{1, 0};
        for (Affine& map : maps) {
            map = {static_cast<std::uint32_t>(random() | 1U), static_cast<std::uint32_t>(random())};
            before.push_back(std::exchange(all, ThenApply{}(all, map)));
        }
        const Array<Affine> x(device, maps);
        EXPECT_TRUE(reduce(device, ThenApply{}, x).download() == all) << n;
        eagle::exclusiveScan(device, ThenApply{}, x, x);
        EXPECT_TRUE(x.download() == before) << n;
    }
}

TEST_P(Reduce, OnlyGivesTheBitsOfThePackedSamplesAndTheirOwnIndices) {
    std::vector<double> values = rough<double>(30'001);
    std::vector<bool> flags;
    std::vector<double> active;
    for (double& value : values) {
        flags.push_back(value < 0.25);
        if (flags.back()) active.push_back(value);
    }
    const Scanner scanner(device, values.size());
    scanner.upload(flags);
    const Array<double> x(device, values);
    const auto only = eagle::only(scanner);
    EXPECT_EQ(reduce(device, only, Sum{}, x).download(), treeSum(active.data(), active.size()));
    EXPECT_EQ(reduce(device, only, eagle::Mean{}, x).download(), treeSum(active.data(), active.size()) / active.size());
    EXPECT_EQ(reduce(device, only, eagle::ArgMin{}, x).download().index,
              std::min_element(values.begin(), values.end()) - values.begin());

    const std::vector<double> prefixes = treePrefixes(active);
    for (std::size_t i = 0, k = 0; i < values.size(); ++i) {
        if (flags[i]) values[i] = prefixes[++k];
    }
    eagle::inclusiveScan(device, only, Sum{}, x, x);
    EXPECT_TRUE(x.download() == values);
}

TEST_P(Reduce, NoSamplesGiveTheIdentityAndNotTheLastResult) {
    const Array<double> x(device, std::vector(9000, 2.0));
    const Scanner none(device, x.size());
    none.upload(std::vector<bool>(x.size()));
    const eagle::Reduction<Sum, double> sum(device, x.size());
    EXPECT_EQ(sum.run(device, x).download(), 18'000);
    EXPECT_TRUE(sameBits(sum.run(device, eagle::only(none), x).download(), 0.0));
    EXPECT_EQ(sum.run(device, Array<double>(device, {1, 2})).download(), 3);
    sum.run(device, Array<double>(device, 0));
    EXPECT_TRUE(sameBits(sum.result().download(), 0.0));

    const auto ofNone = [&](auto op) { return reduce(device, eagle::only(none), op, x).download(); };
    EXPECT_EQ(ofNone(eagle::Min{}), infinity);
    EXPECT_EQ(ofNone(eagle::Max{}), -infinity);
    EXPECT_EQ(ofNone(eagle::ArgMin{}).index, eagle::Located<double>::none);
    EXPECT_TRUE(std::isnan(ofNone(eagle::Mean{})));
    EXPECT_TRUE(std::isnan(ofNone(eagle::Variance{})));
    EXPECT_TRUE(reduce(device, eagle::All{}, Array<bool>(device, 0)).download());
    EXPECT_FALSE(reduce(device, eagle::Any{}, Array<bool>(device, 0)).download());
}

TEST_P(Reduce, ALogicalSizeGivesTheBitsOfAnArrayThatLong) {
    const std::vector<double> values = rough<double>(200'001);
    const std::vector<double> prefixes = treePrefixes(values);
    const Array<double> x(device, values);
    const Array<double> out(device, x.size());
    const Scanner everyOther(device, x.size());
    std::vector<bool> flags;
    std::vector<double> active;
    for (const double value : values) {
        flags.push_back(flags.size() % 2 == 0);
        if (flags.back()) active.push_back(value);
    }
    everyOther.upload(flags);

    const eagle::GraphPipeline pipeline(device);
    const auto all = reduce(pipeline, Sum{}, x);
    const auto half = reduce(pipeline, eagle::only(everyOther), Sum{}, x);
    eagle::inclusiveScan(pipeline, Sum{}, x, out);
    EXPECT_EQ(all.download(), 0);
    for (const std::size_t n : {200'001, 0, 1, 2048, 4096, 65'536, 65'537, 131'072, 200'001}) {
        std::vector<double> expected(x.size(), 7.0);
        out.upload(expected);
        std::copy_n(prefixes.begin() + 1, n, expected.begin());
        pipeline.setLogicalSize(n);
        pipeline.launch();
        EXPECT_EQ(all.download(), n > 0 ? treeSum(values.data(), n) : 0) << n;
        EXPECT_EQ(half.download(), n > 0 ? treeSum(active.data(), (n + 1) / 2) : 0) << n;
        EXPECT_TRUE(out.download() == expected) << n;
    }
}

TEST_P(Reduce, ParallelBranchesShareNoScratchAndAReductionsUsersTakeTurns) {
    constexpr int n = 20'000;
    const Array<double> ones(device, std::vector(n, 1.0));
    const Array<double> twos(device, std::vector(n, 2.0));
    const eagle::Reduction<Sum, double> shared(device, n);
    const eagle::GraphPipeline pipeline(device);
    const auto first = reduce(pipeline, Sum{}, ones);
    const auto second = reduce(pipeline, Sum{}, twos);
    shared.run(pipeline, ones);
    shared.run(pipeline, twos);
    for (int replay = 0; replay < 1000; ++replay) {
        pipeline.launch();
        ASSERT_EQ(first.download(), n);
        ASSERT_EQ(second.download(), 2 * n);
        ASSERT_EQ(shared.result().download(), 2 * n);
    }
}

TEST_P(Scan, RunsAgainAndAgainInsideARecordedLoop) {
    constexpr std::size_t n = 100'000;
    const Array<double> x(device, std::vector(n, 1.0));
    const eagle::GraphPipeline pipeline(device);
    const eagle::Reduction<eagle::Max, double> greatest(device, n);
    eagle::repeat(pipeline, 2, [&] {
        eagle::inclusiveScan(pipeline, Sum{}, x, x);
        greatest.run(pipeline, x);
    });
    pipeline.launch();
    EXPECT_EQ(x.download()[70'000], 70'001.0 * 70'002 / 2);
    EXPECT_EQ(greatest.result().download(), n * (n + 1) / 2);
}

TEST_P(Reduce, RefusesColumnsThatDoNotFit) {
    const Array<double> x(device, 5);
    const auto part = [&](int first) { return Array<double>::borrow(device, x.data() + first, 4); };
    EXPECT_TRUE(throwsSaying({"Reduction::run", "5 samples", "made for 4"},
                             [&] { eagle::Reduction<Sum, double>(device, 4).run(device, x); }));
    EXPECT_TRUE(throwsSaying({"reduce", "5 samples", "scanner has 4"},
                             [&] { reduce(device, eagle::only(Scanner(device, 4)), Sum{}, x); }));
    EXPECT_TRUE(throwsSaying({"inclusiveScan", "differ in length"},
                             [&] { eagle::inclusiveScan(device, Sum{}, x, Array<double>(device, 4)); }));
    EXPECT_TRUE(
        throwsSaying({"exclusiveScan", "overlap"}, [&] { eagle::exclusiveScan(device, Sum{}, part(0), part(1)); }));
}

TEST_P(Scan, IntegersAreExactOrReported) {
    for (const std::size_t n : lengths) {
        const std::vector<std::int8_t> values = support::uniform<std::int8_t>(n, -128, 100, 5);
        std::vector<int> expected(n);
        std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0);
        const Array<int> out(device, n);
        eagle::exclusiveScan(device, Sum{}, Array<std::int8_t>(device, values), out);
        EXPECT_TRUE(out.download() == expected) << n;
    }

    const Array<std::int8_t> x(device, {100, 27, 1, -5});
    EXPECT_TRUE(throwsSaying({"inclusiveScan", "sample 2", "8-bit"}, [&] {
        eagle::inclusiveScan(device, Sum{}, x, x);
        device.synchronize();
    }));
}

TEST_P(Scan, OtherOperatorsRunToo) {
    const std::vector<double> values = rough<double>(9001);
    std::vector<double> expected(values.size());
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), -infinity,
                        [](double a, double b) { return std::max(a, b); });
    const Array<double> x(device, values);
    eagle::exclusiveScan(device, eagle::Max{}, x, x);
    EXPECT_TRUE(x.download() == expected);
}

#if EAGLE_GPU_CODE
using ScanOnGpu = support::GpuTest;

TEST_F(ScanOnGpu, ACaptureOnAShrunkenGridLeavesNothingStaleBehind) {
    constexpr int n = 400'000;
    const eagle::Device device = eagle::Device::cuda();
    const Array<double> x(device, n);
    const Array<double> out(device, n);
    eagle::cuda::StreamCapturer capturer(device.stream());
    capturer.begin();
    eagle::inclusiveScan(device, Sum{}, x, out);
    eagle::cuda::Graph graph;
    graph.stream(device.stream());
    graph.addNode(capturer.end());
    eagle::cuda::Launcher launcher = graph.launcher();
    launcher.setLogicalSize(20'000);
    for (const double value : {1.0, 2.0, 3.0}) {
        x.upload(std::vector(n, value));
        launcher.launch();
        const std::vector<double> prefixes = out.download();
        for (int i = 0; i < 20'000; ++i) ASSERT_EQ(prefixes[i], value * (i + 1));
    }
}
#endif

TEST_P(Scan, AWiderDestinationAddsInItsOwnPrecision) {
    const Array<double> out(device, 2);
    eagle::inclusiveScan(device, Sum{}, Array<float>(device, {1.0F, 0x1p-40F}), out);
    EXPECT_EQ(out.download(), (std::vector{1.0, 1 + 0x1p-40}));
}

}  // namespace
