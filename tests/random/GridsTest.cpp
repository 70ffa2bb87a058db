// Tallies with axes, their totals on the device, their batches by history, and interpolants, on each back end.
#include <eagle/eagle.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "support/Backends.h"

namespace {

using aether::Vec;
using eagle::Array;
using eagle::in;
using eagle::Tally;
using support::throwsSaying;

BACKEND_SUITE(Grids);

struct AddOne {
    EAGLE_HD void operator()(const auto& bin, auto& tally) const { tally.add(bin, 1.0); }
};

struct AddAt {
    EAGLE_HD void operator()(const auto& point, auto& tally) const { tally.addAt(point, 1.0); }
};

struct AddWeight {
    EAGLE_HD void operator()(const auto& bin, const auto& weight, auto& tally) const { tally.add(bin, weight); }
};

template <class T> auto column(const eagle::Device& device, const std::vector<T>& values) {
    return in(Array<T>(device, values));
}

TEST_P(Grids, EachAxisOfATallyIsChecked) {
    const Tally tally(device, {2, 3});
    eagle::forEach(device, AddOne{}, column<Vec<int, 2>>(device, {{0, 2}, {1, 0}, {1, 0}, {0, 3}, {1, -1}, {2, 0}}),
                   tally);
    eagle::forEach(device, AddOne{}, column<Vec<int, 3>>(device, {{0, 0, 0}}), tally);
    eagle::forEach(device, AddAt{}, column<Vec<double, 2>>(device, {{0, 0}}), tally);
    EXPECT_EQ(tally.shape(), (std::vector<std::size_t>{2, 3}));
    EXPECT_EQ(tally.downloadUnchecked().total, (std::vector<double>{0, 0, 1, 2, 0, 0}));
    EXPECT_TRUE(throwsSaying({"5 deposits were out of range for the 2 by 3 bins"}, [&] { tally.download(); }));
}

TEST_P(Grids, APointGoesToTheBinThatASearchFinds) {
    std::vector<double> even(101);
    for (std::size_t k = 0; k < even.size(); ++k) even[k] = -3 + 0.07 * static_cast<double>(k);
    for (const std::vector<double>& edges : {even, {0, 1e-3, 1e-2, 1, 2, 50}, {1, 2}, {-HUGE_VAL, 0, HUGE_VAL}}) {
        std::vector<double> points;
        for (const double x : edges)
            points.insert(points.end(), {std::nextafter(x, -HUGE_VAL), x, std::nextafter(x, HUGE_VAL), x / 3});
        std::vector<double> expected(edges.size() - 1);
        for (const double x : points) {
            if (x < edges.front() || x > edges.back()) continue;
            ++expected[std::upper_bound(edges.begin(), edges.end() - 1, x) - edges.begin() - 1];
        }
        const Tally tally(device, {edges});
        eagle::forEach(device, AddAt{}, column(device, points), tally);
        EXPECT_EQ(tally.download().total, expected);
        eagle::forEach(device, AddAt{}, column<double>(device, {std::nan("")}), tally);
        EXPECT_EQ(tally.downloadUnchecked().outOfRange, 1);
    }
}

TEST_P(Grids, BadAxesAreRefused) {
    using Points = std::vector<double>;
    EXPECT_TRUE(throwsSaying({"axis 1 is empty"}, [&] { Tally(device, {3, 0}); }));
    EXPECT_TRUE(throwsSaying({"must rise, but point 2 is 2"}, [&] { Tally(device, {Points{0, 2, 2}}); }));
    EXPECT_TRUE(throwsSaying({"limit"}, [&] { Tally(device, {1 << 20, 1 << 20, 1 << 24}); }));
    EXPECT_TRUE(
        throwsSaying({"2 nodes, but there are 3"}, [&] { eagle::Interpolant<1>(device, {Points{0, 1}}, {1, 2, 3}); }));
    EXPECT_TRUE(throwsSaying({"finite"}, [&] { eagle::Interpolant<1>(device, {Points{0, HUGE_VAL}}, {1, 2}); }));
}

TEST_P(Grids, TotalsStayOnTheDeviceWithTheBitsOfADownload) {
    for (const int bins : {3, 40'000}) {
        std::mt19937 engine(1);  // NOLINT(*-random-generator-seed, cert-*): the test must repeat
        std::vector<int> places(200'000);
        std::vector<double> weights(places.size());
        std::vector<double> expected(bins);
        for (std::size_t i = 0; i < places.size(); ++i) {
            places[i] = static_cast<int>(engine() % bins);
            expected[places[i]] += weights[i] = static_cast<double>(engine() % 2000) * 1e5 - 9e7;
        }
        const Tally tally(device, bins, {.resolution = 0x1p-30});
        const Array<double> totals(device, bins);
        eagle::GraphPipeline pipeline(device);
        tally.reset(pipeline);
        eagle::forEach(pipeline, AddWeight{}, column(device, places), column(device, weights), tally);
        eagle::totals(pipeline, tally, totals);
        pipeline.launch();
        pipeline.launch();
        EXPECT_EQ(totals.download(), expected);
        EXPECT_EQ(tally.download().total, expected);
        EXPECT_TRUE(
            throwsSaying({"array has 2 values"}, [&] { eagle::totals(device, tally, Array<double>(device, 2)); }));
    }
}

TEST_P(Grids, TotalsThatADownloadRefusesAreNaN) {
    const Tally tally(device, 3, {.resolution = 1});
    const Array<double> totals(device, 3);
    const auto add = [&](int bin, double weight) {
        eagle::forEach(device, AddWeight{}, column(device, std::vector(64, bin)),
                       column(device, std::vector(64, weight)), tally);
        eagle::totals(device, tally, totals);
        return totals.download();
    };
    EXPECT_EQ(add(0, 2)[0], 128);
    EXPECT_TRUE(std::isnan(add(1, 0.25)[1]));
    EXPECT_TRUE(std::isnan(add(2, 1.25)[2]));
    EXPECT_EQ(totals.download()[0], 128);
    EXPECT_TRUE(std::isnan(add(3, 1)[0]));
}

TEST_P(Grids, ParticlesOfOneHistoryShareABatch) {
    constexpr std::size_t histories = 320;
    std::vector<std::uint32_t> owners(histories * 5);
    std::vector<double> weights(owners.size());
    std::vector<double> whole(histories);
    for (std::size_t i = 0; i < owners.size(); ++i) {
        owners[i] = i / 5;
        whole[i / 5] += weights[i] = static_cast<double>(i / 5 * (i / 5) % 17);
    }
    const Tally byHistory(device, 1);
    const Tally summed(device, 1);
    eagle::forEach(device, AddWeight{}, eagle::local(0), column(device, weights),
                   byHistory.batchedBy(column(device, owners)));
    eagle::forEach(device, AddWeight{}, eagle::local(0), column(device, whole), summed);
    EXPECT_EQ(byHistory.download(), summed.download());
    EXPECT_TRUE(throwsSaying({"differ in length"}, [&] {
        eagle::forEach(device, AddWeight{}, eagle::local(0), column(device, whole),
                       summed.batchedBy(column(device, owners)));
    }));
}

struct Read {
    EAGLE_HD void operator()(auto& out, const auto& point, const auto& field) const {
        out = field(point[0], point[1], point[2]);
    }
};

struct Slope {
    EAGLE_HD void operator()(auto& out, const auto& x, const auto& field) const {
        const auto seeded = eagle::Dual<std::remove_cvref_t<decltype(x)>, 1>::variable(x, 0);
        const auto value = field.at(Vec{seeded}, x != 99);
        out = {value[0].value(), value[1].value(), value[1].derivative(0)};
    }
};

TEST_P(Grids, AFieldThatIsLinearAlongEachAxisIsExact) {
    const auto exact = [](double x, double y, double z) { return 1 + x - 2 * y * z + 3 * x * y * z; };
    const std::array<std::vector<double>, 3> axes{{{0, 0.25, 0.5, 0.75, 1}, {0, 1}, {0, 0.01, 0.1, 1}}};
    std::vector<double> values;
    std::vector<Vec<double, 3>> points;
    for (const double x : axes[0]) {
        for (const double y : axes[1]) {
            for (const double z : axes[2]) {
                values.push_back(exact(x, y, z));
                points.insert(points.end(), {{x, y, z}, {x * 0.9, 0.3 + y / 2, std::sqrt(z)}});
            }
        }
    }
    const Array<double> out(device, points.size());
    eagle::forEach(device, Read{}, out, column(device, points), eagle::Interpolant<3>(device, axes, values));
    const std::vector found = out.download();
    for (std::size_t i = 0; i < points.size(); ++i)
        EXPECT_NEAR(found[i], exact(points[i][0], points[i][1], points[i][2]), 1e-14);
}

TEST_P(Grids, APointOutsideGetsWhatTheUserSaid) {
    using Triple = Vec<double, 3>;
    const auto read = [&](double x, const eagle::Outside& outside) {
        const eagle::Interpolant<1, Vec<double, 2>> field(device, {{{0, 1, 5}}}, {{1, 10}, {2, 20}, {4, 0}}, outside);
        const Array<Triple> out(device, 1);
        eagle::forEach(device, Slope{}, out, column<double>(device, {x}), field);
        const Triple found = out.download()[0];
        return std::vector(found.begin(), found.end());
    };
    EXPECT_EQ(read(3, {}), (std::vector<double>{3, 10, -5}));
    EXPECT_EQ(read(99, {}), (std::vector<double>{0, 0, 0}));
    EXPECT_EQ(read(6, -7), (std::vector<double>{-7, -7, 0}));
    EXPECT_EQ(read(-HUGE_VAL, eagle::Outside::nearest()), (std::vector<double>{1, 10, 0}));
    EXPECT_TRUE(std::isnan(read(std::nan(""), -7)[0]));
    const eagle::Interpolant<1, Vec<double, 2>> steep(device, {{{0, 1, 5}}}, {{1, 1}, {2, 2}, {HUGE_VAL, 0}});
    const Array<Triple> out(device, 2);
    eagle::forEach(device, Slope{}, out, column<double>(device, {1, 2}), steep);
    EXPECT_EQ(out.download()[0][0], 2);
    EXPECT_EQ(out.download()[1][0], HUGE_VAL);
    for (const double x : {-1e-300, 5.001, std::nan("")}) {
        EXPECT_TRUE(throwsSaying({"outside the grid of column 3"}, [&] { read(x, {}); }));
    }
}

}  // namespace
