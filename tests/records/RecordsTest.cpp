// Records, stacks, rows and histories. The oracle is a plain loop over one sample at a time.
#include <eagle/filtering/Scanner.h>
#include <eagle/graph/ControlFlow.h>
#include <eagle/graph/GraphPipeline.h>
#include <eagle/records/History.h>
#include <eagle/records/Records.h>
#include <eagle/records/StackColumn.h>
#include <eagle/run/Once.h>

#include "support/Backends.h"

namespace {

using eagle::Array;
using eagle::convert;
using eagle::Records;
using eagle::select;
using support::throwsSaying;
using Offsets = std::vector<std::uint64_t>;

BACKEND_SUITE(Rows);
BACKEND_SUITE(Stacks);
BACKEND_SUITE(OwnRows);
BACKEND_SUITE(Histories);

std::vector<int> randomCounts(std::size_t n, int most) { return support::uniform<int>(n, 0, most + 1, n); }

/// Adds `left`, and then each smaller number above 0, but for the multiples of 3.
struct CountDown {
    EAGLE_HD auto operator()(auto& left, const auto& index, auto& rows) const {
        rows.add(1000 * convert<float>(index % 1000) + convert<float>(left), left > 0 && left % 3 != 0);
        return --left <= 0;
    }
};

struct CountDownAtOnce {
    EAGLE_HD void operator()(auto& left, const auto& index, auto& rows) const {
        eagle::repeatUntil(1000, [=](auto& k) { return CountDown{}(k, index, rows); }, left);
    }
};

eagle::HostRecords<float> countedDown(const std::vector<int>& counts) {
    eagle::HostRecords<float> all{{}, {0}};
    for (std::size_t i = 0; i < counts.size(); ++i) {
        for (int k = counts[i]; k > 0; --k) {
            if (k % 3 != 0) all.values.push_back(static_cast<float>(1000 * (i % 1000) + k));
        }
        all.offsets.push_back(all.values.size());
    }
    return all;
}

template <class T> testing::AssertionResult holds(const Records<T>& records, const eagle::HostRecords<T>& expected) {
    const auto [values, offsets] = records.download();
    if (offsets != expected.offsets) return testing::AssertionFailure() << "the offsets differ";
    if (values != expected.values) return testing::AssertionFailure() << "the values differ";
    return records.count().download() == values.size() ? testing::AssertionSuccess() : testing::AssertionFailure();
}

TEST_P(Rows, ComeInOrderAndFillTheirCapacityExactly) {
    static_assert(eagle::takesPackets<CountDown, int, decltype(eagle::sampleIndex), Records<float>>);
    for (const std::size_t n : {0, 1, 7, 33, 1000, 300'001}) {
        const std::vector<int> counts = randomCounts(n, n > 1000 ? 5 : 90);
        const auto expected = countedDown(counts);
        const Records<float> rows(device, n, expected.values.size());
        EXPECT_TRUE(holds(rows, {{}, Offsets(n + 1)}));
        eagle::runUntilDone(device, CountDown{}, {}, Array<int>(device, counts), eagle::sampleIndex, rows);
        EXPECT_TRUE(holds(rows, expected)) << n;
        eagle::forEach(device, CountDownAtOnce{}, Array<int>(device, counts), eagle::sampleIndex, rows);
        EXPECT_TRUE(holds(rows, expected)) << n;
    }
}

TEST(RowsOnThreads, AreTheSameForAnyNumber) {
    const std::vector<int> counts = randomCounts(50'000, 20);
    const auto expected = countedDown(counts);
    for (const int threads : {1, 3, 9}) {
        const auto cpu = eagle::Device::cpu(threads);
        const Records<float> rows(cpu, counts.size(), expected.values.size());
        eagle::runUntilDone(cpu, CountDown{}, {}, Array<int>(cpu, counts), eagle::sampleIndex, rows);
        EXPECT_TRUE(holds(rows, expected)) << threads;
    }
}

TEST_P(Rows, ThatDoNotFitAreCountedAndNoneIsKept) {
    const std::vector<int> counts = randomCounts(5000, 30);
    const std::size_t needed = countedDown(counts).values.size();
    for (const std::size_t capacity : {std::size_t{0}, needed - 1}) {
        const Records<float> rows(device, counts.size(), capacity);
        const auto run = [&](const std::vector<int>& each) {
            eagle::runUntilDone(device, CountDown{}, {}, Array<int>(device, each), eagle::sampleIndex, rows);
            device.synchronize();
        };
        EXPECT_TRUE(throwsSaying({"column 3", std::to_string(needed), "capacity"}, [&] { run(counts); }));
        EXPECT_TRUE(throwsSaying({std::to_string(needed)}, [&] { rows.download(); }));
        EXPECT_EQ(rows.count().download(), 0);
        EXPECT_EQ(rows.offsets().download(), Offsets(counts.size() + 1));
        run(std::vector(counts.size(), 0));
        EXPECT_TRUE(holds(rows, {{}, Offsets(counts.size() + 1)}));
    }
}

struct Hit {
    double energy;
    int cell;
    bool operator==(const Hit&) const = default;
};

struct AddEachKind {
    EAGLE_HD void operator()(const int& k, auto& vectors, auto& hits, auto& flags) const {
        for (int j = 0; j < k; ++j) {
            vectors.add(eagle::Vec<float, 3>{1.0F * k, 1.0F * j, -1});
            hits.add(Hit{0.5 * j, k});
            flags.add(j % 2 == 0);
        }
    }
};

TEST_P(Rows, HoldVectorsStructsAndSingleBytes) {
    const Records<eagle::Vec<float, 3>> vectors(device, 3, 9);
    const Records<Hit> hits(device, 3, 9);
    const Records<bool> flags(device, 3, 9);
    eagle::forEach(device, AddEachKind{}, eagle::in(Array<int>(device, {2, 0, 1})), vectors, hits, flags);
    const auto got = vectors.download().values;
    ASSERT_EQ(got.size(), 3);
    EXPECT_TRUE(got[1][0] == 2 && got[1][1] == 1 && got[2][0] == 1 && got[2][2] == -1);
    EXPECT_TRUE(holds(hits, {{{0, 2}, {0.5, 2}, {0, 1}}, {0, 2, 2, 3}}));
    EXPECT_TRUE(holds(flags, {{true, false, true}, {0, 2, 2, 3}}));
}

struct Twice {
    EAGLE_HD void operator()(const auto& x, auto& rows) const {
        rows.add(x);
        rows.add(-x);
    }
};

TEST_P(Rows, FollowOnlyAndTheLogicalSizeAndFeedTheNextCall) {
    const Array<int> counts(device, {2, 4, 1, 5});
    const eagle::filtering::Scanner scanner(device, 4);
    const Records<float> first(device, 4, 7);
    const Records<float> second(device, 7, 14);
    scanner.run(device, Array<std::uint8_t>(device, {1, 0, 1, 1}));
    const eagle::GraphPipeline pipeline(device);
    eagle::forEach(pipeline, eagle::only(scanner), CountDownAtOnce{}, counts, eagle::sampleIndex, first);
    eagle::forEach(pipeline, eagle::only(first), Twice{}, eagle::in(first.values()), second);
    pipeline.launch();
    EXPECT_TRUE(holds(first, {{2, 1, 2001, 3005, 3004, 3002, 3001}, {0, 2, 2, 3, 7}}));
    EXPECT_EQ(second.count().download(), 14);

    counts.upload({1, 4, 1, 5});
    pipeline.setLogicalSize(3);
    pipeline.launch();
    EXPECT_TRUE(holds(first, {{1, 2001}, {0, 1, 1, 2, 2}}));
    EXPECT_TRUE(holds(second, {{1, -1, 2001, -2001}, {0, 2, 4, 4, 4, 4, 4, 4}}));

    counts.upload({5, 4, 1, 5});
    pipeline.launch();
    EXPECT_GT(first.count().download(), 3);
    EXPECT_EQ(second.count().download(), 2 * first.count().download());
}

TEST_P(Rows, RefuseAnotherLengthAndTheirOwnValues) {
    const Records<float> rows(device, 3, 3);
    EXPECT_TRUE(throwsSaying({"differ in length"},
                             [&] { eagle::forEach(device, Twice{}, eagle::in(Array<float>(device, 4)), rows); }));
    EXPECT_TRUE(throwsSaying({"overlap"}, [&] { eagle::forEach(device, Twice{}, eagle::in(rows.values()), rows); }));
    EXPECT_TRUE(throwsSaying({"capacity is -1"}, [&] { Records<float>(device, 3, static_cast<std::size_t>(-1)); }));
}

/// Takes a number apart in a fixed order, and hashes what it meets. The table would show a lane that strays.
struct Split {
    static constexpr int unrolledSteps = 4;
    static_assert(unrolledSteps > 1);

    EAGLE_HD auto operator()(auto& n, auto& hash, const auto& check, auto& later) const {
        hash = 31U * hash + convert<unsigned>(n + check.at(n - 1));
        const auto splits = n > 2;
        later.push(n - 1 - n / 3, splits);
        const auto done = !splits && later.empty();
        const auto next = later.pop(!splits && !done);
        n = select(splits, n / 3, next);
        return done;
    }
};

struct SplitAtOnce {
    EAGLE_HD void operator()(auto& n, auto& hash, const auto& check, auto& later) const {
        eagle::repeatUntil(1000, [=](auto& m, auto& h) { return Split{}(m, h, check, later); }, n, hash);
    }
};

unsigned hashOf(int n, unsigned hash = 0) {
    hash = 31 * hash + n;
    return n > 2 ? hashOf(n - 1 - n / 3, hashOf(n / 3, hash)) : hash;
}

TEST_P(Stacks, StayWithTheirSamples) {
    const Array<int> zeros(device, 100);
    for (const std::size_t n : {1, 5, 70, 5000, 300'000}) {
        const std::vector<int> numbers = support::uniform<int>(n, 1, n > 5000 ? 12 : 100, 2);
        std::vector<unsigned> expected(n);
        std::ranges::transform(numbers, expected.begin(), [](int each) { return hashOf(each); });
        const Array<unsigned> stepped(device, n);
        const Array<unsigned> atOnce(device, n);
        eagle::runUntilDone(device, Split{}, {}, Array<int>(device, numbers), stepped, eagle::table(zeros),
                            eagle::stack<int>(4));
        const eagle::GraphPipeline pipeline(device);
        eagle::forEach(pipeline, SplitAtOnce{}, Array<int>(device, numbers), atOnce, eagle::table(zeros),
                       eagle::stack<int>(4));
        pipeline.launch();
        EXPECT_EQ(stepped.download(), expected) << n;
        EXPECT_EQ(atOnce.download(), expected) << n;
    }
}

struct LeaveOne {
    EAGLE_HD void operator()(auto& later, auto& size) const {
        later.push(eagle::Vec<double, 2>{1, 2});
        size = later.size();
    }
};

// With memory for each sample, these stacks would take 320 GB.
TEST_P(Stacks, StartEmptyAndTakeMemoryOnlyForTheLanes) {
    const Array<int> size(device, 2'000'000);
    eagle::forEach(device, LeaveOne{}, eagle::stack<eagle::Vec<double, 2>>(10'000), size);
    EXPECT_EQ(size.download(), std::vector(size.size(), 1));
}

struct Breed {
    EAGLE_HD auto operator()(const auto& children, auto& later) const {
        later.push(0, children > 0);
        later.push(0, children > 1);
        later.pop();
        return later.empty();
    }
};

TEST_P(Stacks, ThatOverflowOrAreEmptyEndTheirSamplesWithAnError) {
    const auto run = [&](int children, int depth) {
        eagle::runUntilDone(device, Breed{}, {.maxSteps = 4'000'000'000}, eagle::in(Array<int>(device, {1, children})),
                            eagle::stack<int>(depth));
        device.synchronize();
    };
    EXPECT_NO_THROW(run(1, 1));
    EXPECT_TRUE(throwsSaying({"column 2", "depth of 50"}, [&] { run(2, 50); }));
    EXPECT_TRUE(throwsSaying({"column 2", "empty"}, [&] { run(0, 50); }));
    EXPECT_TRUE(throwsSaying({"depth is 0"}, [&] { run(1, 0); }));
}

/// Each entry becomes the sum of its own weight and of the entry before.
struct Accumulate {
    EAGLE_HD auto operator()(auto& k, const auto& last, auto& path, const auto& weights) const {
        path.set(k, path.at(k - 1, k > 0) + weights.at(k % 2));
        return ++k > last;
    }
};

TEST_P(OwnRows, AreIndexedByEachSample) {
    constexpr std::size_t n = 37;
    constexpr std::size_t length = 3000;
    const std::vector<int> lasts = randomCounts(n, length - 1);
    std::vector<eagle::Vec<float, 2>> weights(n);
    for (std::size_t i = 0; i < n; ++i) weights[i] = {1, static_cast<float>(i)};
    const Array<double> path(device, n * length);
    const auto run = [&](const std::vector<int>& ends) {
        eagle::runUntilDone(device, Accumulate{}, {}, eagle::local(0), eagle::in(Array<int>(device, ends)),
                            eagle::row(path, length),
                            eagle::row(eagle::in(Array<eagle::Vec<float, 2>>(device, weights))));
        device.synchronize();
    };
    run(lasts);
    std::vector<double> expected(n * length);
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t k = 0; std::cmp_less_equal(k, lasts[i]); ++k) {
            const std::size_t sum = k / 2 + 1 + (k + 1) / 2 * i;
            expected[k * n + i] = static_cast<double>(sum);
        }
    }
    EXPECT_EQ(path.download(), expected);
    EXPECT_TRUE(throwsSaying({"index 3000", "column 3", "row of 3000"}, [&] { run(std::vector<int>(n, length)); }));
}

struct Peek {
    EAGLE_HD void operator()(const auto& row) const { row.at(-2); }
};

TEST_P(OwnRows, AreWholeAndTakeNoNegativeIndex) {
    const Array<int> values(device, 6);
    EXPECT_TRUE(
        throwsSaying({"6 values", "rows of 4"}, [&] { eagle::forEach(device, Peek{}, eagle::row(values, 4)); }));
    EXPECT_TRUE(throwsSaying({"index -2"}, [&] {
        eagle::forEach(device, Peek{}, eagle::row(values, 3));
        device.synchronize();
    }));
}

struct Halve {
    EAGLE_HD void operator()(double& x) const { x /= 2; }
};

TEST_P(Histories, KeepAScalarThroughARecordedLoop) {
    const eagle::Scalar<double> x(device, 8);
    const eagle::History<double> roomy(device, 3);
    const eagle::History<double> tight(device, 5);
    const eagle::GraphPipeline pipeline(device);
    roomy.reset(pipeline);
    eagle::repeat(pipeline, 3, [&] {
        eagle::once(pipeline, Halve{}, x);
        roomy.add(pipeline, x);
        tight.add(pipeline, x);
    });
    EXPECT_TRUE(roomy.download().empty());
    pipeline.launch();
    pipeline.launch();
    EXPECT_EQ(roomy.download(), (std::vector{0.5, 0.25, 0.125}));
    EXPECT_TRUE(throwsSaying({"6 values", "capacity is 5"}, [&] { tight.download(); }));
}

}  // namespace
