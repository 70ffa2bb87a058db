// Statistics, ranks and checkpoints. The oracle is one process that is left alone.
#include <eagle/Kernels.h>
#include <eagle/data/Array.h>
#include <eagle/ensemble/detail/Workload.h>
#include <eagle/io/detail/Files.h>
#include <support/Gpu.h>

#include <cmath>
#include <fstream>
#include <iomanip>
#include <iterator>
#include <random>

#include "Shell.h"

namespace {

using namespace std::string_literals;
using eagle::detail::text;
namespace fs = std::filesystem;

class Cluster : public support::ShellTest, public testing::WithParamInterface<std::string> {
protected:
    void SetUp() override {
        ShellTest::SetUp();
        device = GetParam();
        if (device == "cuda") support::needGpu();
        save("weights\n1\n2e-3\n3\n4\n", "weights.csv");
        std::mt19937 random(3);
        std::string rows = "id,height,speed,drag\n";
        for (int k = 0; k < 3000; ++k)
            rows += text("drop ", k, ',', 0.01 * (random() % 1000), ",0,0.", random() % 100, '\n');
        save(rows, "drops.csv");
    }

    static std::string on(int ranks) { return ranks > 0 && EAGLE_MPI ? text("test_mpirun -n ", ranks, ' ') : ""; }

    /// All that a line prints and writes.
    std::string resultsOf(const std::string& line) const {
        const std::string shown = printed("rm -f result.csv visits.csv; touch result.csv visits.csv; " + line);
        return shown + load("result.csv") + load("visits.csv");
    }

    std::vector<fs::path> chunks() const {
        std::vector<fs::path> files;
        std::error_code notYet;
        for (const auto& entry : fs::directory_iterator(folder / "saved", notYet)) {
            if (entry.path().filename().string().starts_with("chunk-") && entry.is_regular_file())
                files.push_back(entry);
        }
        std::ranges::sort(files);
        return files;
    }

    static std::string resumed(std::size_t rows) { return text(rows, " of them came from the checkpoint"); }

    std::string walk =
        "eagle run walk.eagle --table weights=weights.csv --samples 3000 --seed 9 --tally visits=visits.csv -o "
        "result.csv ";
    std::string fall = "eagle run fall.eagle --set dt=0.01 -i drops.csv -o result.csv ";
    std::string saving = "--chunk 64 --checkpoint saved ";
};

class Ranks : public Cluster {
protected:
    void SetUp() override {
        Cluster::SetUp();
        if (!EAGLE_MPI) GTEST_SKIP() << "built without MPI";
    }
};

INSTANTIATE_TEST_SUITE_P(, Cluster, testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; });
INSTANTIATE_TEST_SUITE_P(, Ranks, testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; });

/// The words of a column's line in the statistics.
std::vector<std::string> figuresOf(const std::string& table, const std::string& heading) {
    std::istringstream line(table.substr(table.find('\n' + heading + ' ')));
    std::vector<std::string> words(6);
    for (std::string& word : words) line >> word;
    return {words.begin() + 1, words.end()};
}

TEST_P(Cluster, PrintsEachColumnsStatisticsWhateverTheChunks) {
    const std::string table = printed(walk);
    EXPECT_TRUE(table.starts_with("column ")) << table;
    const std::vector<std::string> number = figuresOf(table, "number");  // 0 to 2999
    EXPECT_EQ(number[0] + ' ' + number[2] + ' ' + number[3] + ' ' + number[4], "1499.5 0 2999 0");
    EXPECT_NEAR(std::stod(number[1]), std::sqrt((3000.0 * 3000 - 1) / 12), 1e-10);

    const std::vector<double> x = column("position0", "result.csv");
    double sum = 0;
    double squares = 0;
    for (const double each : x) sum += each, squares += each * each;
    const std::vector<std::string> position = figuresOf(table, "position0");
    EXPECT_NEAR(std::stod(position[0]), sum / 3000, 1e-12);
    EXPECT_NEAR(std::stod(position[1]), std::sqrt(squares / 3000 - sum * sum / 9e6), 1e-12);
    EXPECT_EQ(std::stod(position[2]), std::ranges::min(x));
    EXPECT_EQ(std::stod(position[3]), std::ranges::max(x));
    for (const char* chunk : {"7", "1024", "2500"}) EXPECT_EQ(printed(walk + "--chunk " + chunk), table);

    const std::string line = "eagle run walk.eagle --table weights=weights.csv --samples 3000 --seed 9 ";
    EXPECT_EQ(printed(line), table);
    EXPECT_TRUE(printed(line + "-o -").starts_with("position0,"));
    EXPECT_TRUE(says(table));

    EXPECT_EQ(printed(line + "--statistics figures.csv"), table);
    EXPECT_TRUE(says("\nnumber,1499.5,", "figures.csv"));
    EXPECT_EQ(column("least", "figures.csv").at(0), std::ranges::min(x));
    EXPECT_EQ(run(fall + "--statistics figures.csv"), 2);
}

TEST_P(Cluster, LeavesWhatIsNotFiniteOutOfTheStatistics) {
    const std::string table = printed(walk + "--set wind=0,inf");
    EXPECT_EQ(figuresOf(table, "position1"), (std::vector{"nan"s, "nan"s, "nan"s, "nan"s, "3000"s}));
    EXPECT_EQ(figuresOf(table, "position0")[4], "0");
}

TEST_P(Cluster, SummarisesAndCountsMixedColumns) {
    using namespace eagle;
    const eagle::detail::Staging staging(Device::named(device));
    std::mt19937 random(5);
    std::vector<float> values(70'001);
    std::vector<Status> statuses;
    std::vector<double> finite;
    command::StatusCounts expected{};
    for (float& value : values) {
        const bool isRare = statuses.size() > 5000 && random() % 300 == 0;
        value = isRare ? std::array{NAN, INFINITY, -INFINITY}[random() % 3] : 1e4F + 0.37F * (random() % 999);
        if (!isRare) finite.push_back(value);
        ++expected[static_cast<int>(statuses.emplace_back(isRare ? userStatus(random() % 128) : Status::Done))];
    }
    const auto figuresIn = [&](std::size_t size) {
        const auto statistics = command::Statistics::of(NumberType::Float32);
        for (std::size_t first = 0; first < values.size(); first += size) {
            const eagle::detail::SampleRange samples{first, std::min(size, values.size() - first)};
            eagle::detail::DeviceChunk chunk(staging, {.samples = samples});
            const Array<float> part(staging.device, std::span<const float>(&values[first], samples.count));
            const Array<Status> done(staging.device, std::vector(samples.count, Status::Done));
            chunk.append(
                statistics->reduce(eagle::detail::Handles::buffer(part), eagle::detail::Handles::buffer(done), {}));
            statistics->add(samples, chunk.unload(true).blocks[0]);
        }
        const auto [count, mean, deviation, least, most] = statistics->finish();
        return std::tuple{count, mean, deviation, std::bit_cast<float>(static_cast<std::uint32_t>(least))};
    };
    const auto [count, mean, deviation, least] = figuresIn(1 << 20);
    long double sum = 0;
    long double squares = 0;
    for (const double each : finite) sum += each, squares += (each - mean) * (each - mean);
    EXPECT_EQ(count, finite.size());
    EXPECT_NEAR(mean, sum / count, 1e-10);
    EXPECT_NEAR(deviation, std::sqrt(squares / count), 1e-10);
    EXPECT_EQ(least, 1e4F);
    for (const std::size_t size : {32, 4096}) EXPECT_EQ(figuresIn(size), figuresIn(1 << 20));

    const auto counts = command::countStatuses(eagle::detail::Handles::buffer(Array<Status>(staging.device, statuses)));
    EXPECT_EQ(eagle::detail::Handles::wrap<Array<command::StatusCounts>>(counts).download()[0], expected);
}

TEST_P(Ranks, WriteWhatOneProcessDoes) {
    save("to,y0,y1,omega\n1,1,0,1\n2,1,0,2\n3,0,1,3\n", "springs.csv");
    const std::string spring = "eagle run spring.eagle -i - -o - --format npy --chunk 1 <springs.csv";
    for (const std::string& line : {walk + "--chunk 100", fall + "--chunk 500", spring}) {
        const std::string expected = resultsOf(line);
        for (int ranks = line == spring ? 3 : 1; ranks <= 3; ++ranks) {
            EXPECT_TRUE(resultsOf(on(ranks) + line) == expected) << ranks << ": " << line;
            EXPECT_TRUE(ranks == 1 || says(text(" rows on ", ranks, " ranks, the first on ", device)));
        }
    }
}

TEST_P(Ranks, AFailureOnOneEndsAllWithItsMessage) {
    const std::string each = "sh -c '\"$@\"; echo $? >>statuses' sh ";
    const auto pair = [&](const std::string& first, const std::string& second) {
        return on(1) + each + first + ": -n 1 " + each + second;
    };
    save(load("drops.csv") + "last,x,0,0\n", "bad.csv");
    const std::tuple<std::string, const char*, const char*> cases[] = {
        {pair(fall, "eagle run absent.eagle --samples 1"), "rank 1 on ", "1\n1\n"},
        {pair(walk, walk + "--set scale=2"), "--set scale is not given on rank 0, but 2 on rank 1", "1\n1\n"},
        {on(2) + each + fall + "--set drag=1", "the input has that column too", "2\n2\n"},
        {on(3) + each + "eagle run fall.eagle --set dt=0.1 -i bad.csv -o result.csv --chunk 64", "line 3002",
         "1\n1\n1\n"},
        {"echo 'weights\n1' >weights.csv; " + on(2) + each + walk + "--chunk 64", "out of range", "1\n1\n"},
    };
    for (const auto& [line, cause, statuses] : cases) {
        save("", "statuses");
        run(line);
        EXPECT_TRUE(says(cause)) << line;
        EXPECT_EQ(std::ranges::count(load("err"), '\n'), 1) << load("err");
        EXPECT_EQ(load("statuses"), statuses);
        EXPECT_FALSE(exists(folder / "result.csv"));
    }
}

TEST_P(Ranks, WarnOfStandardOutputAndOneMayRunTwice) {
    if (device == "cuda") GTEST_SKIP() << "it is the same on any device";
    printed(on(1) + "sh -c '" + fall + "&& " + walk + "--statistics -'");
    EXPECT_TRUE(says("hides a failed write"));
}

TEST_P(Ranks, AgreeOnACpuVariantWhichACheckpointKeeps) {
    if (device == "cuda") GTEST_SKIP() << "a GPU has none";
    const std::string expected = resultsOf(walk + "--cpu-variant baseline");
    EXPECT_TRUE(resultsOf(on(1) + walk + saving + ": -n 1 " + walk + saving + "--cpu-variant baseline") == expected);
    EXPECT_TRUE(says("with baseline"));
    fs::remove(chunks().back());
    EXPECT_TRUE(resultsOf(walk + saving) == expected);
    EXPECT_TRUE(says("with baseline"));
}

TEST_P(Cluster, ProcessesThatMpiHasNotJoinedAreRefused) {
    if (device == "cuda") GTEST_SKIP() << "it is the same on any device";
    EXPECT_EQ(run("ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 SLURM_STEP_NUM_TASKS=4 " + fall), 1);
    EXPECT_TRUE(says("4 processes were started"));
    printed("SLURM_STEP_NUM_TASKS=4 " + fall + "--no-mpi");
}

TEST_P(Cluster, GoesOnAfterKillsAtRandomMoments) {
    std::mt19937 random(11);
    for (const std::string& line : {walk, fall}) {
        const std::string expected = resultsOf(line);
        printed("rm -rf saved result.csv");
        std::vector<fs::path> before;
        for (int round = 0; round < 5; ++round) {
            // The first round is killed as it starts up, and the others soon after they have stored something.
            const std::size_t enough = round == 0 ? 0 : before.size() + 1 + random() % 60;
            const int ranks = static_cast<int>(random() % 4);
            for (const char* name : {"pids", "err"}) save("", name);
            const pid_t child =
                start(on(ranks) + "sh -c 'echo $$ >>pids; exec \"$@\"' sh " + line + "--chunk 8 --checkpoint saved");
            // An earlier round may have got to the end before it was killed.
            const auto isReady = [&] { return chunks().size() >= enough || exists(folder / "result.csv"); };
            while ((load("pids").empty() || !isReady()) && load("err").empty()) usleep(200);
            usleep(random() % (round == 0 ? 20'000 : 1'000));
            std::istringstream pids(load("pids"));
            std::vector<pid_t> victims{std::istream_iterator<pid_t>(pids), {}};
            ASSERT_FALSE(victims.empty()) << load("err");
            kill(victims[random() % victims.size()], SIGKILL);
            await(child);

            const std::vector<fs::path> now = chunks();
            EXPECT_TRUE(std::ranges::includes(now, before));
            EXPECT_TRUE(now.size() == 375 || !exists(folder / "result.csv"));
            before = now;
        }
        EXPECT_TRUE(resultsOf(on(2) + line + "--checkpoint saved") == expected) << line;
        EXPECT_TRUE(says(resumed(8 * before.size())));
    }
}

TEST_P(Cluster, TheOutputMayLieInANewCheckpointsFolder) {
    const std::string line =
        "eagle run fall.eagle --set dt=0.01 -i drops.csv -o new/saved/end.csv --checkpoint new/saved";
    const std::string expected = resultsOf(fall);
    printed(line);
    EXPECT_TRUE(load("new/saved/end.csv") == expected);
    printed(line);
    EXPECT_TRUE(says(resumed(3000)));
}

TEST_P(Cluster, RunsTornChunksAgain) {
    for (const std::string& line : {walk, fall}) {
        const std::string expected = resultsOf("rm -rf saved; " + line + saving);
        const std::vector<fs::path> files = chunks();
        resize_file(files.at(0), 0);
        resize_file(files.at(5), file_size(files[5]) - 1);
        resize_file(files.at(6), file_size(files[6]) + 4096);
        std::fstream(files.at(9), std::ios::in | std::ios::out).seekp(2200).put('\x55');
        copy_file(files.at(1), files.at(20), fs::copy_options::overwrite_existing);
        fs::remove(files.at(21));
        EXPECT_TRUE(resultsOf(line + "--checkpoint saved") == expected) << line;
        EXPECT_TRUE(says("chunk-00000000000000000576 is torn"));
        EXPECT_TRUE(says(resumed(3000 - 6 * 64)));
        EXPECT_TRUE(resultsOf(line + "--checkpoint saved") == expected) << line;
        EXPECT_TRUE(says(resumed(3000)));
    }
}

TEST_P(Cluster, AFullDiskIsAnErrorThatLosesNoChunk) {
    const std::string expected = resultsOf(walk);
    printed("rm result.csv; mkdir saved; ln -s /dev/full saved/chunk-00000000000000001280");
    EXPECT_EQ(run(on(3) + walk + saving), 1);
    EXPECT_TRUE(says("1280: No space left"));
    const std::size_t stored = chunks().size();
    EXPECT_GE(stored, 12U);  // all before it, save those that the ranks held

    EXPECT_EQ(run("rm saved/*1280; ulimit -f 1; " + walk + saving), 1);
    EXPECT_TRUE(says("File too large"));
    EXPECT_EQ(chunks().size(), stored);
    EXPECT_FALSE(exists(folder / "result.csv"));

    EXPECT_EQ(run("ln -s /dev/full result.csv; " + on(2) + walk + saving), 1);
    EXPECT_TRUE(says("result.csv: No space left"));
    EXPECT_GE(chunks().size(), stored);
    EXPECT_TRUE(resultsOf(walk + saving) == expected);
    EXPECT_FALSE(says("torn"));
}

TEST_P(Cluster, RefusesAnotherRunsCheckpointAndNamesTheDifference) {
    const std::string drops = "eagle run fall.eagle -o result.csv " + saving;
    const std::string walks = "eagle run walk.eagle -o result.csv " + saving;
    const std::string piped = "| " + drops + "--set dt=0.1 -i -";
    const std::string weights = "--table weights=weights.csv ";
    printed("sed s/4/5/ weights.csv >more.csv");
    const std::pair<std::string, std::vector<std::pair<std::string, const char*>>> families[] = {
        {drops + "--set dt=0.1 -i drops.csv",
         {{drops + "--set dt=0.5 -i drops.csv", "--set dt is 0.5 now, but 0.1 in the checkpoint"},
          {drops + "--set dt=0.1 -i drops.csv --max-steps 9", "--max-steps is 9 now"},
          {walks + weights + "--samples 300", "the plugin is "}}},
        {walks + weights + "--samples 300",
         {{walks + weights + "--samples 300 --seed 1", "--seed is 1 now, but 0"},
          {walks + weights + "--samples 301", "--samples is 301 now"},
          {walks + weights + "--samples 300 --tally visits=v.csv", "--tally visits is given now"},
          {walks + "--table weights=more.csv --samples 300", "--table weights is "}}},
        {"cat drops.csv " + piped, {}},
    };
    for (const auto& [original, others] : families) {
        const std::string expected = resultsOf("rm -rf saved; " + original);
        for (const auto& [other, difference] : others) {
            EXPECT_EQ(run(other), 1) << other;
            EXPECT_TRUE(says(difference));
        }
        EXPECT_TRUE(resultsOf(original) == expected);
        EXPECT_TRUE(says("came from the checkpoint"));
    }

    const std::string again = "cat drops.csv " + piped;
    for (const auto& [line, cause] :
         {std::pair{"sed -i 's/format 1/format 2/' saved/checkpoint.txt; " + again, "has format \"2\""},
          {"sed -i 's/format 2/format 1/; s/dt: 0.1/dt: 0.2/' saved/checkpoint.txt; " + again, "damaged"},
          {"rm saved/checkpoint.txt; " + again + " --seed 4", "does not belong to this one"},
          {"eagle run fall.eagle --set dt=0.1 -i drops.csv -o drops.csv --checkpoint new", "would replace the input"},
          {walks + weights + "--samples 1 --statistics saved/checkpoint.txt", "is a file of the checkpoint"},
          {fall + "--checkpoint drops.csv", "cannot be made"}}) {
        EXPECT_NE(run(line), 0) << line;
        EXPECT_TRUE(says(cause));
    }
    printed(again);
    EXPECT_TRUE(says(resumed(3000)));
}

TEST_P(Cluster, OfRunsThatStartTogetherOneGetsTheFolder) {
    if (device == "cuda") GTEST_SKIP() << "it is the same on any device";
    const std::string line = "eagle run walk.eagle --table weights=weights.csv --samples 200 " + saving + "--seed ";
    for (int round = 0; round < 3; ++round) {
        const std::string winner =
            printed("rm -rf saved; for s in 1 2 3; do (" + line + "$s >/dev/null && echo $s) & done; wait");
        ASSERT_EQ(winner.size(), 2U) << winner << load("err");
        printed(line + winner);
        EXPECT_TRUE(says(resumed(200)));
    }
}

// The files are written here as docs/checkpoints.md describes them, with results that no run would give.
TEST_P(Cluster, ReadsFormatOne) {
    if (device == "cuda") GTEST_SKIP() << "it is the same on any device";
    using eagle::io::detail::checksumOf;
    const std::string json = load("walk.eagle/manifest.json");
    const auto fingerprint = [](std::string_view bytes) {
        return text(bytes.size(), " bytes with CRC-32 ", std::hex, std::setfill('0'), std::setw(8), checksumOf(bytes));
    };
    const auto bytesOf = []<class T>(std::vector<T> values) {
        return std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    };
    using Words = std::vector<std::uint64_t>;
    using Doubles = std::vector<double>;
    const std::string lines =
        text("--max-steps: 1000000\n--output: given\n--samples: 1\n--seed: 0\n--table weights: ",
             fingerprint(bytesOf(Doubles{1, 2e-3, 3, 4})), "\n--tally visits: given\nthe CPU variant: baseline\n",
             "the device: a CPU\nthe plugin: a manifest of ", fingerprint(json), '\n');

    Words counts(256);
    counts[static_cast<int>(eagle::Status::Done)] = 1;
    std::vector<std::string> blocks{bytesOf(counts), bytesOf(Words{2 * 8 + 3, 5'000'000, 0})};
    const auto node = [&](double mean, const std::string& value) {
        std::string state = bytesOf(Doubles{1, mean, 0}) + value + value;
        state.resize((state.size() + 7) / 8 * 8);
        return state;
    };
    const std::pair<double, std::string> lanes[] = {{0.25, bytesOf(Doubles{0.25})},
                                                    {-8, bytesOf(Doubles{-8})},
                                                    {3, bytesOf(std::vector{3})},
                                                    {77, bytesOf(Words{77})},
                                                    {1, "\1"},
                                                    {9, bytesOf(std::vector{9U})}};
    for (const auto& [mean, value] : lanes) blocks.push_back(node(mean, value));
    for (const auto& [mean, value] : lanes) blocks.push_back(value);
    blocks.emplace_back(1, static_cast<char>(eagle::Status::Done));

    std::string chunk = "EAGLECK1" + bytesOf(Words{checksumOf(lines), 0, 1, 0, blocks.size()});
    for (const std::string& block : blocks) chunk += bytesOf(Words{block.size()});
    for (const std::string& block : blocks) chunk += block;
    create_directory(folder / "saved");
    save(chunk + bytesOf(Words{checksumOf(chunk)}), "saved/chunk-00000000000000000000");
    save(text("EAGLE checkpoint, format 1\n", lines, "crc32: ", checksumOf(lines), '\n'), "saved/checkpoint.txt");

    const std::string table = printed(
        "eagle run walk.eagle --table weights=weights.csv --samples 1 --tally visits=visits.csv -o result.csv "
        "--checkpoint saved");
    EXPECT_TRUE(says("\n0.25,-8,3,77,1,9,done\n", "result.csv"));
    EXPECT_EQ(column("total", "visits.csv"), (Doubles{0, 0, 5, 0}));
    EXPECT_EQ(figuresOf(table, "number"), (std::vector{"77"s, "0"s, "77"s, "77"s, "0"s}));
}

TEST(ChunkSizes, AreNodesOfTheTreeWithinTheirLimits) {
    std::mt19937_64 random(2);
    for (int round = 0; round < 300; ++round) {
        const eagle::detail::ChunkSizes sizes{1 + random() % 5000, 1000 + random() % 1'000'000, random() % 40,
                                              random() % 2 == 0};
        const std::uint64_t total = random() % 3'000'000;
        for (std::uint64_t position = 0, size = 0; position < total; position += size) {
            const std::uint64_t room = random() % 8 == 0 ? 1 + random() % 10'000 : UINT64_MAX;
            size = sizes.at(position, total, room);
            ASSERT_TRUE(std::has_single_bit(size) && position % size == 0 && size <= std::min(sizes.most, room));
        }
    }
}

TEST_P(Cluster, WritesTheSameRecordsForAnyChunksRanksAndRestarts) {
    // A chunk of 1,024 has more leaves than its first guess, so it runs twice.
    const std::string line =
        "eagle run family.eagle --samples 1500 --records leaves=result.csv --tally visits=visits.csv";
    const std::string alone = resultsOf(line);
    const std::vector<double> samples = column("sample", "result.csv");
    const std::vector<double> nodes = column("leaves0", "result.csv");
    std::size_t row = 0;
    for (int sample = 0; sample < 1500; ++sample) {
        for (int node = 0; node < 1 << sample % 8; ++node, ++row)
            ASSERT_TRUE(samples.at(row) == sample && nodes[row] == node);
    }
    EXPECT_EQ(samples.size(), row);
    EXPECT_EQ(column("total", "visits.csv"), std::vector{2.0 * static_cast<double>(row) - 1500});
    EXPECT_EQ(resultsOf(on(2) + line + " --chunk 64 --checkpoint saved"), alone);
    fs::remove(chunks().at(3));
    EXPECT_EQ(resultsOf(line + " --checkpoint saved"), alone);

    EXPECT_EQ(run(line + " --stack later=3"), 1);
    EXPECT_TRUE(says("depth of 3"));
    EXPECT_EQ(run(line + " --records twigs=more.csv"), 2);
    EXPECT_EQ(run("eagle run family.eagle --samples 9 --records leaves=both.csv --output both.csv"), 2);
    EXPECT_EQ(run("eagle run family.eagle --samples 9 --max-steps 5 --output half.csv"), 0);
    EXPECT_TRUE(says("leaves are not kept"));
    EXPECT_EQ(run("eagle run family.eagle --input half.csv --output whole.csv"), 1);
    EXPECT_TRUE(says("stack column later"));
}

TEST_P(Cluster, WritesAnOdesLog) {
    save("y,at0,at1\n1,2,1\n1,9,3\n", "doses.csv");
    EXPECT_EQ(run("eagle run dosed.eagle --input doses.csv --set to=4 --set step=1 --output ends.csv"), 0);
    EXPECT_EQ(printed("eagle run dosed.eagle --input doses.csv --set to=4 --set step=1 --records log0=-"),
              "sample,time,y\n0,1,2\n0,2,5\n1,3,4\n");
}

}  // namespace
