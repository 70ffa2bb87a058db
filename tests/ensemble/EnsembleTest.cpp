// The oracle is the same work on the whole ensemble at once. Under mpirun, every rank runs every test.
#include <eagle/ensemble.h>
#include <eagle/graph/GraphPipeline.h>
#include <eagle/graph/OwnWork.h>
#include <eagle/random/Pack.h>
#include <support/Backends.h>
#include <support/Scratch.h>
#ifdef EAGLE_MPI
#include <eagle/distributed.h>
#endif

namespace {

using namespace eagle;
using support::sameBits;
using support::throwsSaying;
using Point = Vec<double, 2>;

Ranks& world() {
    static Ranks ranks;
    return ranks;
}

#ifdef EAGLE_MPI
bool isLaunched() { return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr; }

struct Mpi : testing::Environment {
    void SetUp() override {
        if (!isLaunched()) return;
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        world() = distributed::join(MPI_COMM_WORLD);
    }

    void TearDown() override {
        if (isLaunched()) MPI_Finalize();
    }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
[[maybe_unused]] const auto* const mpi = testing::AddGlobalTestEnvironment(new Mpi);
#endif

/// Until it has left the unit circle, which takes each sample its own number of steps.
struct Wander {
    EAGLE_HD auto operator()(auto& point, auto& mark, const auto& index, auto& random, auto& sides) const {
        point[0] += 0.3 * random.normal();
        point[1] += 0.3 * random.normal();
        mark = convert<double>(index) * point[0];
        sides.add(convert<int>(point[0] > 0.0), point[1]);
        return point[0] * point[0] + point[1] * point[1] > 1.0;
    }
};

struct LookUp {
    EAGLE_HD void operator()(std::uint64_t& value, const std::uint64_t& index,
                             const Table<std::uint64_t>& values) const {
        value = index + values.at(index == 700 ? 5 : 0);
    }
};

struct Spin {
    EAGLE_HD bool operator()(double& x) const { return (x = sqrt(x * x + 1)) < 0; }
};

/// It does not commute.
struct Last {
    EAGLE_HD double operator()(double /*earlier*/, double later) const { return later; }
    double identity() const { return -1; }
};

BACKEND_SUITE(Ensembles);

struct Toss {
    EAGLE_HD bool operator()(const RandomStream<>& random, const RecordWriter<Point>& heads) const {
        const double u = random.uniform();
        heads.add(Point{u, -u}, u < 0.5);
        return u > 0.8;
    }
};

TEST_P(Ensembles, GiveTheRecordsOfTheWholeInAnyChunks) {
    constexpr std::size_t n = 1001;
    const Records<Point> whole(device, n, 5 * n);
    runUntilDone(device, Toss{}, {}, Random(device, n, 3), whole);
    const HostRecords<Point> expected = whole.download();

    const Ensemble ensemble(device, n, {.chunk = 128, .ranks = world()});
    HostRecords<Point> all;
    const auto heads = ensemble.records(all);
    for (int run = 0; run < 2; ++run) {
        ensemble.run([&](const Chunk& chunk) {
            const Records<Point> own(chunk.device(), chunk.size(), 5 * n);
            runUntilDone(chunk, Toss{}, {}, chunk.random(3), own);
            chunk.store(heads, own);
        });
    }
    if (world().rank() != 0) return;
    EXPECT_EQ(all.offsets, expected.offsets);
    EXPECT_TRUE(std::ranges::equal(all.values, expected.values, sameBits<Point>));
}

TEST_P(Ensembles, GiveTheBitsOfTheWholeInAnyChunks) {
    std::mt19937 random(8);
    for (std::size_t round = 0; round < 12; ++round) {
        const std::size_t n = round < 3 ? round : random() % 6000;
        const std::size_t most = round == 3 ? 0 : 8 + random() % 3000;
        SCOPED_TRACE(testing::Message() << n << " samples in chunks of at most " << most);
        std::vector<Point> points(n);
        for (Point& point : points) point = {0.1 * (random() % 7), 0.01 * (random() % 50)};

        const Array<Point> allPoints(device, points);
        const Array<double> allMarks(device, n);
        const Tally allSides(device, 2, {.batches = 7});
        const Outcome all =
            runUntilDone(device, Wander{}, {}, allPoints, allMarks, sampleIndex, Random(device, n, 5, 2), allSides);

        const Ensemble ensemble(device, n, {.chunk = most, .ranks = world()});
        std::vector<std::uint32_t> steps;
        const auto starts = ensemble.input<Point>(points);
        const auto ends = ensemble.output<Point>(points);
        const auto counts =
            ensemble.output<std::uint32_t>([&](std::uint64_t first, std::span<const std::uint32_t> values) {
                EXPECT_EQ(first, steps.size());
                steps.insert(steps.end(), values.begin(), values.end());
            });
        const auto sum = ensemble.total<Point>(Sum{});
        const auto variance = ensemble.total<double>(Variance{1});
        const auto lowest = ensemble.total<double>(ArgMin{});
        const auto last = ensemble.total<double>(Last{});
        const Tally sides = ensemble.tally(2, {.batches = 7});
        ensemble.run([&](const Chunk& chunk) {
            EXPECT_TRUE(most == 0 || chunk.size() <= most);
            const Array<Point> point = chunk.load(starts);
            const auto marks = chunk.array<double>();
            chunk.store(counts,
                        runUntilDone(chunk, Wander{}, {}, point, marks, sampleIndex, chunk.random(5, 2), sides).steps);
            chunk.store(ends, point);
            chunk.reduce(sum, point);
            chunk.reduce(variance, marks);
            chunk.reduce(lowest, marks);
            chunk.reduce(last, marks);
            point.upload(std::vector<Point>(chunk.size()));  // what was stored stays as it was
        });

        EXPECT_TRUE(sameBits(sum.value(), reduce(device, Sum{}, allPoints).download()));
        const double expected = reduce(device, Variance{1}, allMarks).download();
        EXPECT_TRUE(n < 2 ? std::isnan(variance.value()) : variance.value() == expected);
        EXPECT_TRUE(sameBits(lowest.value(), reduce(device, ArgMin{}, allMarks).download()));
        EXPECT_EQ(last.value(), n > 0 ? allMarks.download().back() : -1);
        EXPECT_EQ(sides.download().total, allSides.download().total);
        EXPECT_EQ(sides.download().standardError, allSides.download().standardError);
        if (world().rank() != 0) continue;
        EXPECT_EQ(steps, all.steps.download());
        EXPECT_TRUE(std::ranges::equal(points, allPoints.download(), sameBits<Point>));
    }
}

#ifdef EAGLE_CHECKPOINTS
// tests/checkpoint has the kills and the refusals, which are the same on any device.
TEST_P(Ensembles, GoOnFromACheckpoint) {
    constexpr std::size_t n = 1000;
    const std::string folder = eagle::detail::text(testing::TempDir(), "eagle-ensemble-", getpid());
    std::size_t chunksRun = 0;
    const auto wander = [&](const std::optional<Checkpoint>& checkpoint, std::uint64_t failFrom) {
        std::vector<Point> points(n, Point{0.25, 0.5});
        const Ensemble ensemble(device, n, {.chunk = 32, .ranks = world(), .checkpoint = checkpoint});
        const auto starts = ensemble.input<Point>(points);
        const Tally sides = ensemble.tally(2, {.batches = 7});
        const auto ends = ensemble.output<Point>(points);
        const auto lowest = ensemble.total<double>(ArgMin{});
        chunksRun = 0;
        ensemble.run([&](const Chunk& chunk) {
            if (chunk.firstSample() >= failFrom) throw Error("the test", "it was cut short");
            ++chunksRun;
            const Array<Point> point = chunk.load(starts);
            const auto marks = chunk.array<double>();
            runUntilDone(chunk, Wander{}, {}, point, marks, sampleIndex, chunk.random(5), sides);
            chunk.store(ends, point);
            chunk.reduce(lowest, marks);
        });
        std::vector<double> all{lowest.value().value, static_cast<double>(lowest.value().index)};
        for (const Point& point : points) all.insert(all.end(), {point[0], point[1]});
        return std::tuple{all, sides.download().total, sides.download().standardError};
    };
    const auto unbroken = wander(std::nullopt, n);
    const Checkpoint checkpoint(folder, "wander");
    EXPECT_TRUE(throwsSaying({"cut short"}, [&] { wander(checkpoint, 640); }));
    EXPECT_TRUE(wander(checkpoint, n) == unbroken);
    EXPECT_LT(chunksRun, 32U);
    EXPECT_TRUE(wander(checkpoint, 0) == unbroken);
    std::filesystem::remove_all(folder);
}
#endif

TEST_P(Ensembles, CountPastThirtyTwoBits) {
    constexpr std::uint64_t first = std::uint64_t{1} << 33;
    const Array<std::uint64_t> zero(device, 1);
    const Ensemble ensemble(device, first + 3, {.chunk = 1 << 27, .ranks = world()});
    const Tally sides = ensemble.tally(2);
    const auto wander = [&](const Target& target, const Random& random, const Tally& tally) {
        runUntilDone(target, Wander{}, {}, Array<Point>(device, 3), Array<double>(device, 3), sampleIndex, random,
                     tally);
    };
    ensemble.run([&](const Chunk& chunk) {
        if (chunk.firstSample() < first) return;
        const auto indices = chunk.array<std::uint64_t>();
        forEach(chunk, LookUp{}, indices, sampleIndex, table(zero));
        EXPECT_EQ(indices.download(), (std::vector{first, first + 1, first + 2}));
        wander(chunk, chunk.random(1), sides);
    });
    const Tally expected(device, 2);
    wander(device, Random(device, 3, 1, 0, first), expected);
    EXPECT_EQ(sides.download().total, expected.download().total);
}

TEST_P(Ensembles, AFailureAnywhereEndsEveryRankAndTheNextRunWorks) {
    std::string failing;
    const auto mayFail = [&](const char* where, std::uint64_t first) {
        if (failing == where && first == 640) throw Error(where, "it went wrong");
    };
    const Array<std::uint64_t> one(device, 1);
    const Array<std::uint64_t> six(device, 6);
    const Ensemble ensemble(device, 1000, {.chunk = 16, .ranks = world()});
    const auto input = ensemble.input<std::uint64_t>([&](std::uint64_t first, std::span<std::uint64_t> values) {
        mayFail("reading", first);
        std::ranges::fill(values, 0);
    });
    const auto output = ensemble.output<std::uint64_t>([&](std::uint64_t first, std::span<const std::uint64_t>) {
        mayFail("writing", first);
        EXPECT_FALSE(failing == "out of range" && first >= 688) << "a chunk with a fault must not be delivered";
    });
    const auto sum = ensemble.total<std::uint64_t>(Sum{});
    const auto work = [&](const Chunk& chunk) {
        mayFail("working", chunk.firstSample());
        const auto values = chunk.load(input);
        forEach(chunk, LookUp{}, values, sampleIndex, table(failing == "out of range" ? one : six));
        chunk.store(output, values);
        chunk.reduce(sum, values);
    };
    for (const char* where : {"reading", "working", "writing", "out of range"}) {
        failing = where;
        EXPECT_TRUE(throwsSaying({where}, [&] { ensemble.run(work); }));
        EXPECT_TRUE(throwsSaying({"has not finished"}, [&] { sum.value(); }));
        failing = "";
        ensemble.run(work);
        EXPECT_EQ(sum.value(), 999 * 1000 / 2);
    }
}

TEST_P(Ensembles, AFailureCancelsTheLongChunksOfOtherRanks) {
    const Ensemble ensemble(device, 4096, {.chunk = 256, .ranks = world()});
    const auto work = [&](const Chunk& chunk) {
        if (world().rank() == world().size() - 1) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            throw Error("the last rank", "it gave up");
        }
        runUntilDone(chunk, Spin{}, {UINT32_MAX, chunk.progress()}, chunk.array<double>());
    };
    const bool isOwn = world().rank() == world().size() - 1;
    const std::string origin = isOwn ? "" : eagle::detail::text("rank ", world().size() - 1, " on ");
    EXPECT_TRUE(throwsSaying({origin, "the last rank: it gave up"}, [&] { ensemble.run(work); }));
}

TEST_P(Ensembles, NameEachMisuse) {
    const Ensemble ensemble(device, 10, {.chunk = 4, .ranks = world()});
    const auto sum = ensemble.total<std::uint64_t>(Sum{});
    const auto foreign = Ensemble(device, 10).total<std::uint64_t>(Sum{});
    const auto add = [&](const Chunk& chunk) { chunk.reduce(sum, chunk.array<std::uint64_t>()); };
    const auto refuses = [&](std::string_view cause, const std::function<void(const Chunk&)>& work) {
        return throwsSaying({cause}, [&] { ensemble.run(work); });
    };
    EXPECT_TRUE(refuses("gave nothing to result 1", [](const Chunk&) {}));
    EXPECT_TRUE(refuses("that result already", [&](const Chunk& chunk) { add(chunk), add(chunk); }));
    EXPECT_TRUE(
        refuses("another Ensemble", [&](const Chunk& chunk) { chunk.reduce(foreign, chunk.array<std::uint64_t>()); }));
    EXPECT_TRUE(refuses("has 4 samples, but the chunk has 2",
                        [&](const Chunk& chunk) { chunk.reduce(sum, Array<std::uint64_t>(device, 4)); }));
    EXPECT_TRUE(refuses("was cancelled", [&](const Chunk& chunk) { add(chunk), chunk.progress().cancel(); }));
    EXPECT_TRUE(refuses("the streams of a Random at 0", [&](const Chunk& chunk) {
        runUntilDone(chunk, Wander{}, {}, chunk.array<Point>(), chunk.array<double>(), sampleIndex,
                     Random(device, chunk.size(), 1), Tally(device, 2));
        add(chunk);
    }));

    const std::vector<double> tooFew(9);
    ensemble.input<double>(tooFew);
    EXPECT_TRUE(refuses("9 values for an ensemble of 10", add));
    EXPECT_TRUE(throwsSaying({"negative"}, [&] { Ensemble(device, UINT64_MAX); }));
}

struct Number {
    EAGLE_HD void operator()(auto& value, const auto& from) const { value = from; }
};

TEST_P(Ensembles, APipelineRunsOnAChunkUnlessItGoesByIndices) {
    const auto sumOf = [&](const auto& source) {
        const Ensemble ensemble(device, 10, {.chunk = 4, .ranks = world()});
        const auto sum = ensemble.total<std::uint64_t>(Sum{});
        ensemble.run([&](const Chunk& chunk) {
            const auto values = chunk.array<std::uint64_t>();
            const GraphPipeline pipeline(device);
            forEach(pipeline, Number{}, values, source);
            pipeline.launch(chunk);
            chunk.reduce(sum, values);
        });
        return sum.value();
    };
    EXPECT_EQ(sumOf(Scalar<std::uint64_t>(device, 3)), 30U);
    EXPECT_TRUE(throwsSaying({"forEach was recorded with a sampleIndex", "from 0"}, [&] { sumOf(sampleIndex); }));
}

struct Draw {
    EAGLE_HD void operator()(auto& value, auto& random) const { value = random.uniform(); }
};

TEST_P(Ensembles, APipelineRunsOnAChunkIfItsRandomStartsThere) {
    const auto drawnIn = [&](std::size_t size, bool reseeds) {
        std::vector<double> all;
        const Ensemble ensemble(device, 16, {.chunk = size, .ranks = world()});
        const auto output = ensemble.output<double>([&](std::uint64_t, std::span<const double> values) {
            all.insert(all.end(), values.begin(), values.end());
        });
        ensemble.run([&](const Chunk& chunk) {
            const auto values = chunk.array<double>();
            const Random random(device, chunk.size(), 7);
            const GraphPipeline pipeline(device);
            forEach(pipeline, Draw{}, values, random);
            if (reseeds) random.reseed(7, 0, chunk.firstSample());
            pipeline.launch(chunk);
            chunk.store(output, values);
        });
        return all;
    };
    EXPECT_EQ(drawnIn(4, true), drawnIn(16, false));
    EXPECT_TRUE(throwsSaying({"forEach has a Random whose streams start at 0", "reseed"}, [&] { drawnIn(4, false); }));
}

TEST_P(Ensembles, ACallOnTheDeviceCannotCountAChunksSamplesFromZero) {
    const auto run = [&](const std::function<void(const Chunk&)>& work) {
        Ensemble(device, 8, {.chunk = 4, .ranks = world()}).run(work);
    };
    const auto refused = [&](const char* cause, const std::function<void(const Chunk&)>& work) {
        return throwsSaying({"forEach", "the chunk starts at sample 4", cause}, [&] { run(work); });
    };
    EXPECT_TRUE(refused("sampleIndex", [&](const Chunk& chunk) {
        forEach(device, Number{}, chunk.array<std::uint64_t>(), sampleIndex);
    }));
    EXPECT_TRUE(refused("chunk.random", [&](const Chunk& chunk) {
        forEach(device, Draw{}, chunk.array<double>(), Random(device, chunk.size(), 7));
    }));
    EXPECT_TRUE(refused("sampleIndex", [&](const Chunk& chunk) {
        const GraphPipeline pipeline(device);
        forEach(pipeline, Number{}, chunk.array<std::uint64_t>(), sampleIndex);
        pipeline.launch();
    }));
    run([&](const Chunk& chunk) {
        forEach(device, Draw{}, chunk.array<double>(), chunk.random(7));
        const Array<std::uint64_t> lookup(device, 3);
        forEach(device, Number{}, lookup, sampleIndex);
        EXPECT_EQ(lookup.download(), (std::vector<std::uint64_t>{0, 1, 2}));
    });
}

TEST_P(Ensembles, AColumnOfFloatsFollowsItsRandomToAChunk) {
    Ensemble(device, 8, {.chunk = 4, .ranks = world()}).run([&](const Chunk& chunk) {
        const auto values = chunk.array<float>();
        const auto expected = chunk.array<float>();
        const Random random(device, chunk.size(), 7);
        const auto floats = random.as<float>();
        random.reseed(7, 0, chunk.firstSample());
        forEach(chunk, Draw{}, values, floats);
        forEach(chunk, Draw{}, expected, chunk.random(7).as<float>());
        EXPECT_EQ(values.download(), expected.download());
    });
}

TEST_P(Ensembles, ARandomIsPackedOnAChunkIfItStartsThere) {
    const auto packFrom = [&](const auto& firstOf) {
        Ensemble(device, 8, {.chunk = 4, .ranks = world()}).run([&](const Chunk& chunk) {
            const filtering::Scanner scanner(device, chunk.size());
            scanner.run(chunk, chunk.array<bool>());
            filtering::pack(chunk, scanner, Random(device, chunk.size(), 7, 0, firstOf(chunk)), chunk.random(7));
        });
    };
    EXPECT_NO_THROW(packFrom([](const Chunk& chunk) { return chunk.firstSample(); }));
    EXPECT_TRUE(throwsSaying({"pack", "streams of a Random at 0"}, [&] { packFrom([](const Chunk&) { return 0U; }); }));
}

TEST_P(Ensembles, AChunkWhoseHostFunctionThrowsIsNotWritten) {
    const Ensemble ensemble(device, 40, {.chunk = 4, .ranks = world()});
    const auto output = ensemble.output<int>([](std::uint64_t first, std::span<const int>) { EXPECT_LT(first, 8U); });
    const auto work = [&](const Chunk& chunk) {
        onHost(chunk, [first = chunk.firstSample()] {
            if (first == 8) throw std::runtime_error("spoilt");
        });
        chunk.store(output, chunk.array<int>());
    };
    EXPECT_THROW(ensemble.run(work), std::runtime_error);
}

TEST(Chunks, KeepToTheCallersLimitOnThreads) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(before + 1);
    const std::string expected = Device::cpu().description();
    Ensemble(Device::cpu(), 1).run([&](const Chunk& chunk) { EXPECT_EQ(chunk.device().description(), expected); });
    omp_set_num_threads(before);
}

namespace runtime = eagle::detail;

/// As on going on from a checkpoint: the first chunk must run again, and all behind it are stored.
struct AllButTheFirstStored : runtime::Workload {
    static constexpr std::uint64_t chunks = 40;
    static constexpr std::uint64_t fitting = 4;

    struct FullStore : runtime::Store {
        std::uint64_t roomAt(std::uint64_t) const override { return 1; }
        std::optional<runtime::StoredChunk> load(std::uint64_t first) const override {
            return runtime::StoredChunk{{.samples = {first, 1}}, 0};
        }
        std::uint64_t firstBlockBytes(std::uint64_t) const override { return 0; }
        void save(runtime::StoredChunk) const override {}
        std::uint32_t checksumOf(const runtime::Blocks&) const override { return 0; }
        [[noreturn]] void refuse(const std::string& difference) const override { throw Error("refused", difference); }
    };

    void prepare() override {}
    void begin() override { store = std::make_unique<FullStore>(); }
    bool reuses(const runtime::Message& stored, bool) override { return stored.samples.first > 0; }
    void notice(const runtime::Message&) override {}
    runtime::Blocks conclude() override { return {}; }

    runtime::ChunkInput read(runtime::SampleRange, bool) override {
        if (made == chunks) return {};
        mostHeld = std::max(mostHeld, ++made - collected);
        return {.count = 1,
                .bytes = runtime::Dispatcher::mostWaitingBytes / fitting,
                .sink = [this](const runtime::Message& result) { EXPECT_EQ(result.samples.first, collected++); }};
    }

    void work(runtime::DeviceChunk&, const Progress&) override {
        while (made < fitting) std::this_thread::yield();
        std::this_thread::sleep_for(
            std::chrono::milliseconds(50));  // without a limit, the source would go on meanwhile
    }

    std::atomic<std::uint64_t> made = 0;
    std::uint64_t collected = 0;
    std::uint64_t mostHeld = 0;
};

TEST(Dispatching, HoldsFewStoredChunksBehindOneThatRuns) {
    AllButTheFirstStored workload;
    runWorkload("testing", runtime::transportOf(world()), workload);
    if (world().rank() != 0) return;
    EXPECT_EQ(workload.collected, workload.chunks);
    EXPECT_EQ(workload.mostHeld, workload.fitting);
}

#ifdef EAGLE_MPI

class Shared : public testing::Test {
protected:
    void SetUp() override {
        if (world().size() < 2) GTEST_SKIP() << "needs mpirun with several ranks";
    }

    Device device = Device::cpu(1);
};

TEST_F(Shared, RanksThatDifferAreRefused) {
    const Ensemble ensemble(device, world().rank() == 1 ? 11 : 10, {.ranks = world()});
    EXPECT_TRUE(
        throwsSaying({"samples is 10 on rank 0, but 11 on rank 1"}, [&] { ensemble.run([](const Chunk&) {}); }));
}

TEST_F(Shared, TypesAndOperatorsOfTheSameSizeAreToldApart) {
    const auto differ = [&](const auto& usual, const auto& other, const char* expected) {
        const Ensemble ensemble(device, 10, {.ranks = world()});
        world().rank() == 1 ? other(ensemble) : usual(ensemble);
        return throwsSaying({expected}, [&] { ensemble.run([](const Chunk&) {}); });
    };
    EXPECT_TRUE(differ([](const Ensemble& e) { e.input<float>([](auto...) {}); },
                       [](const Ensemble& e) { e.input<int>([](auto...) {}); },
                       "an input of float (4 bytes) on rank 0, but an input of int (4 bytes) on rank 1"));
    EXPECT_TRUE(differ([](const Ensemble& e) { e.output<double>([](auto...) {}); },
                       [](const Ensemble& e) { e.output<Vec<float, 2>>([](auto...) {}); },
                       "an output of double (8 bytes) on rank 0, but an output of aether::Vec<float, 2> (8 bytes)"));
    EXPECT_TRUE(differ([](const Ensemble& e) { e.total<double>(Min{}); },
                       [](const Ensemble& e) { e.total<double>(Max{}); },
                       "by eagle::Min on rank 0, but a total of double"));
    EXPECT_TRUE(differ([](const Ensemble& e) { e.total<double>(Variance{0}); },
                       [](const Ensemble& e) { e.total<double>(Variance{1}); }, "by eagle::Variance with the bytes"));
}

TEST_F(Shared, SeedsMayGoByTheChunkButNotByTheRank) {
    const auto draw = [&](const std::function<Random(const Chunk&)>& randomFor) {
        Ensemble(device, 64, {.chunk = 4, .ranks = world()}).run([&](const Chunk& chunk) {
            forEach(chunk, Draw{}, chunk.array<double>(), randomFor(chunk));
        });
    };
    const std::uint64_t own = world().rank() == 1 ? 1 : 0;
    EXPECT_TRUE(throwsSaying({"rank 0 drew from seed 7 and stream 0, but rank 1 from seed 8 and stream 0"},
                             [&] { draw([&](const Chunk& chunk) { return chunk.random(7 + own); }); }));
    EXPECT_TRUE(throwsSaying({"rank 1 from seed 7 and stream 1"}, [&] {
        draw([&](const Chunk& chunk) { return Random(device, chunk.size(), 7, own, chunk.firstSample()); });
    }));
    EXPECT_NO_THROW(draw([](const Chunk& chunk) { return chunk.random(chunk.firstSample()); }));
}

TEST_F(Shared, AStalledRankHoldsUpOnlyItsOwnChunks) {
    // Rank 1 goes on only when another has taken the last chunk. They meet by a file, as MPI is the main thread's.
    int owner = getpid();
    MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
    const std::string signal = eagle::detail::text(testing::TempDir(), "eagle-stalled-", owner);
    int taken = 0;
    Ensemble(device, 100, {.chunk = 1, .ranks = world()}).run([&](const Chunk& chunk) {
        ++taken;
        if (chunk.firstSample() == 99) support::write(signal, "");
        while (world().rank() == 1 && access(signal.c_str(), F_OK) != 0) usleep(1000);
    });
    EXPECT_TRUE(world().rank() != 1 || taken <= 2) << taken;
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT_EQ(taken, 100);
    unlink(signal.c_str());
}

TEST_F(Shared, TheCallersCommunicatorStaysItsOwn) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world().rank() % 2, 0, &half);
    int received = 0;
    MPI_Request waiting = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &waiting);

    const Ranks ranks = distributed::join(half);
    const std::uint64_t n = 100 + world().rank() % 2;
    const Ensemble ensemble(device, n, {.chunk = 8, .ranks = ranks});
    const auto count = ensemble.total<std::uint64_t>(Sum{});
    ensemble.run([&](const Chunk& chunk) {
        chunk.reduce(count, Array<std::uint64_t>(device, std::vector<std::uint64_t>(chunk.size(), 1)));
    });
    EXPECT_EQ(count.value(), n);

    const int sent = 42;
    MPI_Send(&sent, 1, MPI_INT, ranks.rank(), 0, half);
    MPI_Wait(&waiting, MPI_STATUS_IGNORE);
    EXPECT_EQ(received, sent);
    MPI_Comm_free(&half);
}

TEST(Joining, NeedsMpiAndACommunicator) {
    EXPECT_TRUE(throwsSaying({isLaunched() ? "MPI_COMM_NULL" : "MPI_Init"}, [] { distributed::join(MPI_COMM_NULL); }));
}

#endif

}  // namespace
