// Compaction, and the uses of its list, against plain loops.
#include <eagle/filtering/Pack.h>
#include <eagle/filtering/RefScanner.h>
#include <eagle/filtering/Scanner.h>
#include <eagle/graph/GraphPipeline.h>

#include <optional>

#include "support/Backends.h"

namespace {

using eagle::Array;
using eagle::filtering::RefScanner;
using eagle::filtering::Scanner;
using support::throwsSaying;
using Flags = std::vector<std::uint8_t>;
using Indices = std::vector<std::uint32_t>;

BACKEND_SUITE(Compaction);
BACKEND_SUITE(Packing);

/// Set flags take every value but zero.
Flags randomFlags(std::size_t n, double share, unsigned seed) {
    std::mt19937 random(seed);
    Flags flags(n);
    for (std::uint8_t& flag : flags) flag = random() < share * 0x1p32 ? 1 + random() % 255 : 0;
    return flags;
}

Indices activeIn(std::span<const std::uint8_t> flags) {
    Indices active;
    for (std::size_t i = 0; i < flags.size(); ++i) {
        if (flags[i] != 0) active.push_back(i);
    }
    return active;
}

Indices positionsIn(std::span<const std::uint8_t> flags) {
    Indices positions;
    std::uint32_t before = 0;
    for (const std::uint8_t flag : flags) positions.push_back(std::exchange(before, before + (flag != 0)));
    return positions;
}

TEST_P(Compaction, ListsTheActiveSamplesAtAnyLengthAndDensity) {
    for (const std::size_t n : {0, 1, 15, 16, 33, 1023, 1024, 1025, 8192, 8193, 65'536, 65'537, 300'007}) {
        const Scanner scanner(device, n, {.positions = true});
        for (const double share : {0.5, 0.0, 1.0, 0.002, 0.03}) {
            const Flags flags = randomFlags(n, share, n);
            scanner.upload(flags);
            ASSERT_EQ(scanner.download(), activeIn(flags)) << n << " flags, share " << share;
            ASSERT_EQ(scanner.positions().download(), positionsIn(flags)) << n << " flags, share " << share;
        }
    }
}

TEST_P(Compaction, BorrowedFlagsMayStartAnywhereAndTheirNeighboursDoNotCount) {
    const Flags flags = randomFlags(9000, 0.8, 1);
    const Array<std::uint8_t> all(device, flags);
    for (std::size_t offset = 0; offset <= 17; ++offset) {
        for (const std::size_t n : {0, 1, 7, 16, 1020, 8185}) {
            const Scanner scanner(device, n, {.positions = true});
            scanner.run(device, Array<std::uint8_t>::borrow(device, all.data() + offset, n));
            const auto part = std::span(flags).subspan(offset, n);
            ASSERT_EQ(scanner.download(), activeIn(part)) << n << " flags from " << offset;
            ASSERT_EQ(scanner.positions().download(), positionsIn(part)) << n << " flags from " << offset;
        }
    }
}

TEST_P(Compaction, TakesAnyByteAsAFlag) {
    const Scanner scanner(device, 3);
    scanner.run(device, Array<bool>(device, {true, false, true}));
    EXPECT_EQ(scanner.download(), (Indices{0, 2}));
    scanner.run(device, eagle::in(Array<std::int8_t>(device, {0, -128, -1})));
    EXPECT_EQ(scanner.download(), (Indices{1, 2}));
    scanner.upload(std::vector{true, true, false});
    EXPECT_EQ(scanner.download(), (Indices{0, 1}));
    scanner.upload({0, 0, 0});
    EXPECT_EQ(scanner.count().download(), 0);
}

TEST_P(Compaction, IndicesPastTwoToThe31AreRight) {
    constexpr std::size_t n = (std::size_t{1} << 31) + 1;
    std::optional<Scanner> scanner;
    std::optional<Array<std::uint8_t>> flags;
    try {
        scanner.emplace(device, n);
        flags.emplace(device, n);
    } catch (const eagle::Error& error) {
        if (std::string_view(error.what()).find("free memory") == std::string_view::npos) throw;
        GTEST_SKIP() << error.what();  // few of these pages are ever touched, but all must be granted
    }
    const Indices active{0, 77, 1U << 30, (1U << 31) - 1, 1U << 31};
    for (const std::uint32_t i : active) Array<std::uint8_t>::borrow(device, flags->data() + i, 1).upload({1});
    scanner->run(device, *flags);
    EXPECT_EQ(scanner->download(), active);
}

TEST_P(Compaction, AReplayCoversTheLogicalSizeAndForgetsTheLastRun) {
    // Enough that a GPU's warps each take several rows.
    const std::size_t length = device.isCuda() ? 40'000'003 : 400'003;
    const Flags flags = randomFlags(length, 0.3, 3);
    const Array<std::uint8_t> column(device, flags);
    const Array<std::uint8_t> packed(device, length);
    const Scanner scanner(device, length, {.positions = true});
    const eagle::GraphPipeline pipeline(device);
    scanner.run(pipeline, column);
    eagle::filtering::pack(pipeline, scanner, eagle::in(column), packed);
    EXPECT_TRUE(support::throwsSaying({"has not run"}, [&] { scanner.count().download(); }));

    for (const std::size_t n : {std::size_t{70'001}, std::size_t{0}, std::size_t{5}, length}) {
        pipeline.setLogicalSize(n);
        pipeline.launch();
        ASSERT_TRUE(scanner.download() == activeIn(std::span(flags).first(n))) << n;
    }
    EXPECT_TRUE(scanner.positions().download() == positionsIn(flags));
    Flags expected = flags;
    std::erase(expected, 0);
    expected.resize(length);
    EXPECT_TRUE(packed.download() == expected);
}

TEST_P(Compaction, RefusesWhatItCannotDo) {
    EXPECT_TRUE(throwsSaying({"Scanner", "4294967301", "limit is 4294967295"},
                             [&] { Scanner(device, (std::size_t{1} << 32) + 5); }));
    const Scanner scanner(device, 4);
    EXPECT_TRUE(
        throwsSaying({"Scanner::run", "5 flags", "4 samples"}, [&] { scanner.run(device, Array<bool>(device, 5)); }));
    EXPECT_TRUE(throwsSaying({"Scanner::upload", "2 flags", "4 samples"}, [&] { scanner.upload({1, 1}); }));
    EXPECT_TRUE(throwsSaying({"Scanner::positions", ".positions = true"}, [&] { scanner.positions(); }));
    if (!device.isCuda()) return;
    EXPECT_TRUE(throwsSaying({"another device"}, [&] { scanner.run(device, Array<bool>(eagle::Device::cpu(), 4)); }));
}

struct Describe {
    EAGLE_HD void operator()(auto& out, const auto& index, const RefScanner& scanner) const {
        out = 100 * scanner.count() + 10 * scanner.position(index) + (index < scanner.count() ? scanner[index] : 9);
    }
};

TEST_P(Compaction, ABodyReadsAScannerAsAColumn) {
    static_assert(std::is_trivially_copyable_v<RefScanner>);
    for (const bool positions : {false, true}) {
        const Scanner scanner(device, 5, {.positions = positions});
        scanner.upload({0, 1, 0, 1, 1});
        const Array<std::uint32_t> out(device, 5);
        eagle::forEach(device, Describe{}, out, eagle::sampleIndex, scanner);
        EXPECT_EQ(out.download(), (Indices{301, 303, 314, 319, 329}));
        EXPECT_EQ(scanner.ref().size(), 5);
        EXPECT_TRUE(throwsSaying(
            {"overlap"}, [&] { eagle::forEach(device, Describe{}, scanner.indices(), eagle::sampleIndex, scanner); }));
    }
}

TEST_P(Compaction, PositionsBeyondALogicalSizeAreNotThoseOfAnEarlierRun) {
    const Scanner scanner(device, 5, {.positions = true});
    scanner.upload({0, 0, 0, 0, 1});
    const eagle::GraphPipeline pipeline(device);
    scanner.run(pipeline, Array<std::uint8_t>(device, {1, 1, 1, 1, 1}));
    pipeline.setLogicalSize(2);
    pipeline.launch();
    const Array<std::uint32_t> out(device, 5);
    eagle::forEach(device, Describe{}, out, eagle::sampleIndex, scanner);
    EXPECT_EQ(out.download(), (Indices{200, 211, 229, 229, 229}));
}

struct Tagged {
    float weight;
    char tag;

    bool operator==(const Tagged&) const = default;
};

template <class T> void expectRoundTrip(const eagle::Device& device, T (*make)(int)) {
    constexpr int n = 40'001;
    const Flags flags = randomFlags(n, 0.6, 2);
    std::vector<T> values;
    std::vector<T> packedValues;
    std::vector<T> scattered(n);
    for (int i = 0; i < n; ++i) {
        values.push_back(make(i + 1));
        if (flags[i] != 0) packedValues.push_back(scattered[i] = values[i]);
    }
    packedValues.resize(packedValues.size() + 3);

    const Scanner scanner(device, n);
    scanner.upload(flags);
    const Array<T> packed(device, packedValues.size());
    const Array<T> back(device, n);
    eagle::filtering::pack(device, scanner, Array<T>(device, values), packed);
    eagle::filtering::scatter(device, scanner, packed, back);
    EXPECT_TRUE(packed.download() == packedValues);
    EXPECT_TRUE(back.download() == scattered);
}

TEST_P(Packing, MovesNumbersVectorsAndStructsThereAndBack) {
    expectRoundTrip<int>(device, [](int i) { return i; });
    expectRoundTrip<eagle::Vec<double, 3>>(device, [](int i) { return eagle::Vec{1.0 * i, -1.0 * i, 0.5 * i}; });
    expectRoundTrip<Tagged>(device, [](int i) { return Tagged{0.5F * i, static_cast<char>(i)}; });
}

TEST_P(Packing, AShortArrayIsReportedAndNeverOverrun) {
    const Scanner scanner(device, 4);
    scanner.upload({1, 0, 1, 1});
    const Array<int> full(device, {1, 2, 3, 4});
    const Array<int> room(device, {7, 7, 7});
    const auto packed = Array<int>::borrow(device, room.data(), 2);
    const auto refuses = [&](std::initializer_list<std::string_view> phrases, auto move, const Array<int>& from,
                             const Array<int>& to) {
        return throwsSaying(phrases, [&] {
            move(device, scanner, from, to);
            device.synchronize();
        });
    };
    using namespace eagle::filtering;
    EXPECT_TRUE(refuses({"pack", "3 samples", "room for 2"}, pack<int>, full, packed));
    EXPECT_EQ(room.download(), (std::vector{1, 3, 7}));
    EXPECT_TRUE(refuses({"scatter", "3 samples", "room for 2"}, scatter<int>, packed, full));
    EXPECT_EQ(full.download(), (std::vector{1, 2, 3, 4}));
    EXPECT_TRUE(refuses({"3 samples", "room for 0"}, pack<int>, full, Array<int>(device, 0)));
    EXPECT_TRUE(refuses({"overlap"}, pack<int>, full, full));
    EXPECT_TRUE(refuses({"has 3 samples", "scanner has 4"}, pack<int>, room, full));
}

}  // namespace
