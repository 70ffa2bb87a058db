// What is stored stays readable, and what is spoilt is refused before any of it runs.
#include <eagle/plugin/Plugin.h>
#include <eagle/plugin/detail/Abi.h>
#include <eagle/plugin/detail/Manifest.h>
#include <eagle/run/detail/Submit.h>
#include <sys/stat.h>

#include <random>

#include "../../src/plugin/Abi1.h"
#include "Fixture.h"
#include "support/Gpu.h"

namespace {

namespace fs = std::filesystem;
namespace format = eagle::plugin::detail;
using eagle::Array;
using eagle::NumberType;
using eagle::plugin::Kind;
using eagle::plugin::Plugin;
using eagle::plugin::Role;
using plugins::replaced;
using support::read;
using support::throwsSaying;
using support::write;
using Offsets = std::vector<std::size_t>;

/// The offsets of these members, and then the size.
template <class Struct, class... Member> Offsets layout(Member Struct::*... members) {
    const Struct example{};
    const auto start = reinterpret_cast<std::uintptr_t>(&example);
    return {(reinterpret_cast<std::uintptr_t>(&(example.*members)) - start)..., sizeof(Struct)};
}

TEST(Abi, LayoutsAreThoseOfVersion1) {
    using Call = EagleCall;
    EXPECT_EQ(layout(&Call::size, &Call::maxSteps, &Call::length, &Call::limit, &Call::indices, &Call::listed,
                     &Call::steps, &Call::status, &Call::signals, &Call::threads, &Call::counters, &Call::tuning,
                     &Call::faultTaken, &Call::fault, &Call::label, &Call::advice),
              (Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 96, 104, 112, 120, 128}));  // version 1 ends at 96
    using Worker = EagleWorker;
    EXPECT_EQ(layout(&Worker::size, &Worker::thread, &Worker::fairShare, &Worker::scratch, &Worker::abandoned,
                     &Worker::context, &Worker::claim, &Worker::fail),
              (Offsets{0, 4, 8, 16, 24, 32, 40, 48, 56}));
    EXPECT_EQ(layout(&EagleProgram::size, &EagleProgram::lanes, &EagleProgram::scratchBytes, &EagleProgram::run),
              (Offsets{0, 4, 8, 16, 24}));
    using Column = EagleColumn;
    EXPECT_EQ(layout(&Column::size, &Column::role, &Column::type, &Column::components, &Column::name,
                     &Column::defaultValue, &Column::bins, &Column::resolution, &Column::batches, &Column::fields),
              (Offsets{0, 4, 8, 12, 16, 24, 32, 40, 48, 56, 64}));  // version 1 ends at 56
    using Entry = EaglePlugin;
    EXPECT_EQ(layout(&Entry::size, &Entry::abi, &Entry::kind, &Entry::columnCount, &Entry::columns, &Entry::body,
                     &Entry::start, &Entry::method, &Entry::adaptive, &Entry::stops, &Entry::logs, &Entry::observed),
              (Offsets{0, 4, 8, 12, 16, 24, 32, 40, 48, 56, 64, 68, 72}));  // version 1 ends at 56
}

TEST(Abi, ARunIsLaidOutAsACall) {
    using namespace eagle::detail;
    using eagle::detail::Run;
    EXPECT_EQ(layout(&Run::size, &Run::maxSteps, &Run::samples, &Run::steps, &Run::status, &Run::signals, &Run::threads,
                     &Run::counters, &Run::alarm),
              (Offsets{0, 4, 8, 40, 48, 56, 64, 72, 96, 128}));
    EXPECT_EQ(layout(&Samples::length, &Samples::limit, &Samples::indices, &Samples::listed),
              (Offsets{0, 8, 16, 24, 32}));
    EXPECT_EQ(layout(&LimitAlarm::faults, &LimitAlarm::operation, &LimitAlarm::advice), (Offsets{0, 16, 24, 32}));
    EXPECT_EQ(layout(&FaultSlot::taken, &FaultSlot::record), (Offsets{0, 8, 16}));
}

TEST(Abi, AnOutputsSlotHasGrown) {
    EXPECT_EQ(layout(&EagleOutputSlot::array, &EagleOutputSlot::goesOn), (Offsets{0, 16, 24}));
}

TEST(Abi, SlotsAreThoseOfVersion1) {
    EXPECT_EQ(layout(&EagleArraySlot::data, &EagleArraySlot::stride), (Offsets{0, 8, 16}));
    EXPECT_EQ(sizeof(EagleParameterSlot), 8);
    EXPECT_EQ(sizeof(EagleIndexSlot), 8);
    using Table = EagleTableSlot;
    EXPECT_EQ(layout(&Table::data, &Table::length, &Table::faultTaken, &Table::fault, &Table::label, &Table::column),
              (Offsets{0, 8, 16, 24, 32, 40, 48}));
    EXPECT_EQ(layout(&EagleRandomSlot::seed, &EagleRandomSlot::draws, &EagleRandomSlot::shifts),
              (Offsets{0, 8, 16, 24}));
    using Tally = EagleTallySlot;
    EXPECT_EQ(layout(&Tally::firstSample, &Tally::bins, &Tally::places, &Tally::tinyPlaces, &Tally::perUnit,
                     &Tally::low, &Tally::high, &Tally::held, &Tally::heldEach, &Tally::holders),
              (Offsets{0, 8, 16, 20, 24, 32, 40, 48, 56, 60, 64}));
    EXPECT_EQ(layout(&EagleTime::value, &EagleTime::doubles, &EagleTime::floats, &EagleTime::stride),
              (Offsets{0, 8, 16, 24, 32}));
    using Solve = EagleSolveSlot;
    EXPECT_EQ(layout(&Solve::from, &Solve::to, &Solve::relTol, &Solve::firstStep, &Solve::largestStep, &Solve::step,
                     &Solve::length, &Solve::time, &Solve::counts, &Solve::saveAt, &Solve::saveCount, &Solve::saved,
                     &Solve::ownTimes, &Solve::logs),
              (Offsets{0, 32, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 176, 184}));  // version 1 ends at 144
}

TEST(Abi, RecordsRowsAndStacksAreThoseOfVersion2) {
    using namespace eagle::detail;
    EXPECT_EQ(layout(&EagleRowSlot::table, &EagleRowSlot::stride), (Offsets{0, 48, 56}));
    EXPECT_EQ(layout(&EagleStackSlot::table, &EagleStackSlot::holders), (Offsets{0, 48, 56}));
    using Slot = EagleRecordsSlot;
    EXPECT_EQ(layout(&Slot::counts, &Slot::claimed, &Slot::tags, &Slot::rows, &Slot::room, &Slot::held, &Slot::holders),
              (Offsets{0, 8, 16, 24, 32, 40, 48, 56}));
    EXPECT_EQ(layout(&RecordTag::sample, &RecordTag::ordinal), (Offsets{0, 4, 8}));
    EXPECT_EQ(layout(&HeldPlaces::next, &HeldPlaces::end), (Offsets{0, 8, 64}));
    EXPECT_EQ(layout(&RecordPart::offset, &RecordPart::bytes, &RecordPart::values), (Offsets{0, 4, 8, 16}));
    EXPECT_EQ(layout(&RecordTotals::count, &RecordTotals::needed, &RecordTotals::listed), (Offsets{0, 8, 16, 24}));
    EXPECT_EQ(layout(&Ordering::staging, &Ordering::samples, &Ordering::capacity, &Ordering::rowBytes, &Ordering::spans,
                     &Ordering::sums, &Ordering::totals, &Ordering::parts, &Ordering::partCount, &Ordering::pass,
                     &Ordering::origin),
              (Offsets{0, 56, 64, 72, 80, 88, 96, 104, 112, 116, 120, 152}));
    EXPECT_EQ(HeldPlaces::atOnce, 256);
    EXPECT_EQ(mostLanesOfThread, 64);
}

// A plugin's code reads and writes these too.
TEST(Abi, WhatSlotsPointToIsAsInVersion1) {
    using namespace eagle::detail;
    EXPECT_EQ(layout(&Signals::finished, &Signals::total, &Signals::cancelled), (Offsets{0, 8, 64, 128}));
    EXPECT_EQ(layout(&Fault::operation, &Fault::column, &Fault::negative, &Fault::magnitude, &Fault::length,
                     &Fault::kind, &Fault::advice),
              (Offsets{0, 8, 12, 16, 24, 32, 40, 48}));
    EXPECT_EQ(static_cast<int>(Fault::Kind::TableIndex), 0);
    EXPECT_EQ(layout(&RandomSeed::key, &RandomSeed::firstSample), (Offsets{0, 80, 96}));
    EXPECT_EQ(layout(&HeldSum::cell, &HeldSum::sum), (Offsets{0, 8, 16}));
    EXPECT_EQ(TallyCells::waiting, 32);
    EXPECT_EQ(sizeof(GpuCounters), 32);
}

TEST(Abi, APluginOfVersion1InPlainCRuns) {
    const eagle::plugin::Description description{Kind::UntilDone,
                                                 {{"x", Role::State, NumberType::Float64},
                                                  {"floor", Role::Parameter, NumberType::Float32, 0, {1}},
                                                  {"index", Role::Index, NumberType::UInt64},
                                                  {"number", Role::Output, NumberType::UInt64}}};
    const Plugin halve = format::Untyped::load("halve", description, read(plugins::built("halve.so")), "baseline", {});
    const eagle::Device cpu = eagle::Device::cpu(2);
    const Array<double> x(cpu, {3, 1024, 1e9});
    const Array<std::uint64_t> number(cpu, 3);
    const eagle::Progress progress;
    const eagle::Outcome outcome = halve.run(cpu, {{"x", x}, {"number", number}}, {20, progress}, {7});
    EXPECT_EQ(outcome.steps.download(), (std::vector{2U, 10U, 20U}));
    EXPECT_EQ(outcome.status.download().back(), eagle::Status::StepLimit);
    EXPECT_EQ(number.download(), (std::vector<std::uint64_t>{7, 8, 9}));
    EXPECT_EQ(progress.finished(), 3);

    x.upload({1, INFINITY, 1});
    EXPECT_TRUE(throwsSaying({"halve", "default limit"}, [&] { halve.run(cpu, {{"x", x}, {"number", number}}); }));

    x.upload({1, -1, 1});
    EXPECT_TRUE(throwsSaying({"halve: x is negative"}, [&] { halve.run(cpu, {{"x", x}, {"number", number}}); }));
}

#if EAGLE_CUDA
TEST(Abi, AKernelFindsTheSamplesThatAPluginOfVersion1LeftUnfinished) {
    support::needGpu();
    if (IsSkipped() || HasFatalFailure()) return;
    const eagle::Device gpu = eagle::Device::cuda();
    const auto search = [&](eagle::Status last, std::uint32_t lastSteps) {
        std::vector statuses(1000, eagle::Status::Done);
        std::vector steps(1000, 50U);
        statuses.back() = last;
        steps.back() = lastSteps;
        const Array<eagle::Status> status(gpu, statuses);
        const Array<std::uint32_t> taken(gpu, steps);
        const auto slot = eagle::detail::backendOf(gpu).faultSlot(false);
        const eagle::detail::Run run{.maxSteps = 50,
                                     .samples = {1000},
                                     .steps = taken.data(),
                                     .status = status.data(),
                                     .alarm = {*slot, "old", "Try again"}};
        eagle::detail::Program program{};
        format::abi1::adapt(program, gpu, false);
        const eagle::detail::Kernel kernel("old", program.alarmKernel);
        kernel.launch(kernel.covering({1000}), &run, gpu.stream());
        gpu.synchronize();
    };
    EXPECT_TRUE(
        throwsSaying({"old: a sample", "50 steps", "Try again"}, [&] { search(eagle::Status::StepLimit, 50); }));
    EXPECT_NO_THROW(search(eagle::Status::Done, 50));
    EXPECT_NO_THROW(search(eagle::Status::StepLimit, 49));
}
#endif

TEST(Abi, AnOdeOfVersion1KeepsItsTimesInFloats) {
    const eagle::plugin::Description description{
        Kind::Ode, {{"y", Role::State, NumberType::Float32}}, false, "Exact", true, false, NumberType::Float32};
    const Plugin coast = format::Untyped::load("coast", description, read(plugins::built("coast.so")), "baseline", {});
    const eagle::Device cpu = eagle::Device::cpu(1);
    const Array<float> y(cpu, {0, 10, 20});
    const auto solution = coast.solve(cpu, {.from = 1, .to = 6, .saveAt = {3}}, y);
    EXPECT_EQ(solution.time.download(), std::vector(3, 6.0));
    EXPECT_EQ(solution.accepted.download(), std::vector(3, 10U));
    EXPECT_EQ(solution.saved(0).download(), (std::vector{2.0F, 12.0F, 22.0F}));
    const Array<float> times(cpu, 3);
    EXPECT_TRUE(throwsSaying({"coast", "times of their own", "Build it again"},
                             [&] { return coast.solve(cpu, {.to = 6, .saveEachAt = eagle::row(times, 1)}, y); }));
    EXPECT_TRUE(throwsSaying({"coast", "floats", "Build it again"},
                             [&] { return coast.solve(cpu, {.from = 2451545, .to = 2451575.1}, y); }));
    EXPECT_TRUE(throwsSaying({"infinite", "Build it again"}, [&] { return coast.solve(cpu, {.to = INFINITY}, y); }));
}

TEST(Manifest, OfSchema1IsReadWhole) {
    const format::Manifest manifest = format::parseManifest(read(plugins::built("manifest-1.json")), "kept");
    const auto& columns = manifest.description.columns;
    std::string seen;
    for (const auto& column : columns) {
        seen += eagle::detail::text(name(column.role), ' ', name(column.type), ' ', column.headings().back(), "; ");
    }
    EXPECT_EQ(seen,
              "state float64 position1; input int32 zone; parameter float32 scale; parameter float64 wind1; table "
              "float64 weights; index uint64 index; random float64 random; tally float64 visits; output uint64 number; "
              "output bool outside; ");
    EXPECT_EQ(manifest.description.kind, Kind::Once);
    EXPECT_TRUE(manifest.description.hasStart);
    EXPECT_EQ(columns[2].defaultValue, format::Constant{0.5});
    EXPECT_EQ(columns[3].defaultValue, (format::Constant{0, -1}));
    EXPECT_EQ(std::tuple(columns[7].bins, columns[7].tally.resolution, columns[7].tally.batches),
              std::tuple(4, 1e-6, 7));
    ASSERT_EQ(manifest.files.size(), 4);
    const auto& [path, target, architecture, variant, size, crc32] = manifest.files[1];
    EXPECT_EQ(path + ' ' + target + ' ' + architecture + ' ' + variant, "cpu-avx2.so cpu x86_64 avx2");
    EXPECT_EQ(std::pair(size, crc32), std::pair(22'624UL, 535'496'729U));
}

TEST(Manifest, RandomDescriptionsReadBackExactly) {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 300; ++trial) {
        format::Manifest manifest{1, 1, "", {Kind::Once, {{"x"}}}, {}};
        for (int k = 0; k < 6; ++k) {
            eagle::plugin::Column column{"\"é\\" + std::to_string(k), Role::Parameter,
                                         static_cast<NumberType>(random() % 11), static_cast<int>(random() % 4)};
            eagle::detail::withType(column.type, [&]<class T>(T value) {
                for (std::size_t c = 0; c < column.headings().size(); ++c) {
                    const std::uint64_t bits = std::is_same_v<T, bool> ? random() % 2 : random();
                    std::memcpy(&value, &bits, sizeof value);
                    if (std::is_floating_point_v<T> && random() % 4 == 0) value = -std::numeric_limits<T>::infinity();
                    column.defaultValue.push_back(value);
                }
            });
            manifest.description.columns.push_back(column);
        }
        const auto again = format::parseManifest(format::toJson(manifest), "random").description.columns;
        ASSERT_EQ(again.size(), 7);
        for (std::size_t k = 1; k < again.size(); ++k) {
            const auto& given = manifest.description.columns[k];
            ASSERT_EQ(std::tie(again[k].name, again[k].type, again[k].components),
                      std::tie(given.name, given.type, given.components));
            ASSERT_TRUE(std::ranges::equal(again[k].defaultValue, given.defaultValue,
                                           [](auto a, auto b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
        }
    }
}

TEST(Manifest, RandomDamageGivesAManifestOrAnError) {
    const std::string whole = read(plugins::built("manifest-1.json"));
    const std::vector<std::string> pieces{
        "", "-1", "0", "1e999", "1.5", "null", "[", "[]", "{}", "\"", "\"nan\"", "\xFF", "99999999999999999999"};
    std::mt19937 random(2);
    int refused = 0;
    constexpr int trials = 1000;
    for (int trial = 0; trial < trials; ++trial) {
        std::string text = whole;
        const std::size_t value = text.find(": ", random() % text.size());
        const bool swapsAValue = trial % 2 == 0 && value != std::string::npos;
        const std::size_t at = swapsAValue ? value + 2 : random() % text.size();
        text.replace(at, swapsAValue ? text.find_first_of(",\n", at) - at : random() % 9,
                     pieces[random() % pieces.size()]);
        try {
            const std::string written = format::toJson(format::parseManifest(text, "damaged"));
            ASSERT_EQ(format::toJson(format::parseManifest(written, "written")), written);
        } catch (const eagle::Error& error) {
            ASSERT_TRUE(std::string_view(error.what()).starts_with("damaged: ")) << error.what();
            ++refused;
        }
    }
    EXPECT_GT(refused, trials / 2);
    EXPECT_LT(refused, trials);
}

class Spoilt : public support::ScratchTest {
protected:
    void SetUp() override {
        ScratchTest::SetUp();
        plugin = folder / "fall.eagle";
        fs::copy(plugins::built("fall.eagle"), plugin);
        manifest = read(plugin / "manifest.json");
    }

    testing::AssertionResult refused(std::initializer_list<std::string_view> phrases) const {
        return throwsSaying(phrases, [&] { Plugin::load(plugin); });
    }

    void edit(const std::string& from, const std::string& to) const {
        write(plugin / "manifest.json", replaced(manifest, from, to));
    }

    fs::path plugin;
    std::string manifest;
};

TEST_F(Spoilt, ANewerVersionIsRefusedWhateverElseItHolds) {
    edit("\"abi\": 2", "\"abi\": 3");
    EXPECT_TRUE(refused({"manifest.json", "abi version is 3", "newer EAGLE"}));
    write(plugin / "manifest.json", R"({"schema": 3})");
    EXPECT_TRUE(refused({"manifest.json", "schema version is 3"}));
}

TEST_F(Spoilt, AMalformedManifestIsRefusedWithThePlace) {
    edit("\"input\"", "\"inputs\"");
    EXPECT_TRUE(refused({"manifest.json", "columns[2].role", "\"inputs\""}));
    edit("\"kind\"", "\"sort\"");
    EXPECT_TRUE(refused({"kind is missing"}));
    edit("\"speed\"", "\"height\"");
    EXPECT_TRUE(refused({"two columns", "height"}));
    edit("\"size\": ", "\"size\": -");
    EXPECT_TRUE(refused({"files[0].size", "whole number"}));
    write(plugin / "manifest.json", manifest.substr(0, 100));
    EXPECT_TRUE(refused({"manifest.json", "not valid JSON", "line"}));
    write(plugin / "manifest.json", std::string(100'000, '[') + std::string(100'000, ']'));
    EXPECT_TRUE(refused({"must be an object"}));
    fs::resize_file(plugin / "manifest.json", 1ULL << 33);
    EXPECT_TRUE(refused({"manifest.json", "limit is 1048576"}));
    fs::remove(plugin / "manifest.json");
    EXPECT_TRUE(refused({"manifest.json", "missing"}));
    ASSERT_EQ(mkfifo((plugin / "manifest.json").c_str(), S_IRUSR), 0);
    EXPECT_TRUE(refused({"manifest.json", "not a plain file"}));
    fs::remove_all(plugin);
    EXPECT_TRUE(refused({"fall.eagle", "No such file"}));
}

TEST_F(Spoilt, AManifestThatDiffersFromTheCodeIsRefused) {
    edit("float64", "float32");
    EXPECT_TRUE(refused({"altered", "float32", "float64"}));
    edit("until-done", "once");
    EXPECT_TRUE(refused({"altered", "until-done"}));
}

TEST_F(Spoilt, APathThatLeavesTheFolderIsRefused) {
    fs::copy(plugin / "cpu-baseline.so", folder / "outside.so");
    fs::create_directory_symlink(folder, plugin / "link");
    for (const std::string& path :
         {std::string("../outside.so"), (folder / "outside.so").string(), std::string("link/outside.so")}) {
        edit("cpu-baseline.so", path);
        EXPECT_TRUE(refused({"manifest.json", path, "leaves"}));
    }
}

TEST_F(Spoilt, EveryFileIsCheckedEvenIfItIsNotUsed) {
    for (const format::File& file : format::readFolder(plugin).manifest.files) {
        const fs::path path = plugin / file.path;
        const std::string bytes = read(path);
        write(path, bytes.substr(1));
        EXPECT_TRUE(refused({file.path, "cut short"}));
        write(path, bytes.substr(1) + bytes.front());
        EXPECT_TRUE(refused({file.path, "checksum"}));
        fs::remove(path);
        EXPECT_TRUE(refused({file.path, "missing"}));
        write(path, bytes);
    }
}

TEST_F(Spoilt, UnknownKeysAndAnEditorsMarksDoNoHarm) {
    const std::string noted =
        replaced(replaced(manifest, "{", "{\r\n\"notes\": {\"a\": [1]},"), "\"role\"", R"("unit": "m", "role")");
    write(plugin / "manifest.json", "\xEF\xBB\xBF" + noted);
    fs::create_directory_symlink(plugin, folder / "link");
    EXPECT_EQ(Plugin::load(folder / "link" / "").description().columns.size(), 4);
    EXPECT_TRUE(throwsSaying({"\"sse9\"", "baseline"}, [&] { Plugin::load(plugin, "sse9"); }));
}

TEST_F(Spoilt, LoadedCodeHoldsNoDescriptorAndIsNeverMistakenForOtherCode) {
    const auto descriptors = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
    const auto before = descriptors();
    std::vector<Plugin> loaded;
    for (int k = 0; k < 20; ++k) {
        loaded.push_back(Plugin::load(k % 2 == 0 ? plugin : plugins::built("walk.eagle")));
        EXPECT_EQ(loaded.back().description().kind == Kind::Once, k % 2 == 1);
    }
    EXPECT_EQ(descriptors(), before);
}

TEST_F(Spoilt, CodeForANewerSystemNamesTheVersionAndTheCure) {
    std::string code = read(plugin / "cpu-baseline.so");
    code.replace(code.find("CXXABI_1."), 9, "CXXABI_9.");
    const eagle::plugin::Description description = Plugin::load(plugin).description();
    EXPECT_TRUE(throwsSaying({"CXXABI_9.", "required by the plugin", "oldest system"},
                             [&] { format::Untyped::load("fall", description, code, "baseline", {}); }));
}

TEST_F(Spoilt, CodeStaysLoadedWhileItIsUsedAndNoLonger) {
    const auto mapped = [] { return read("/proc/self/maps").find("eagle-plugin") != std::string::npos; };
    {
        const Plugin fall = Plugin::load(plugin);
        fs::remove_all(plugin);
        fs::copy(plugins::built("walk.eagle"), plugin);
        EXPECT_EQ(Plugin::load(plugin).description().kind, Kind::Once);
        EXPECT_TRUE(mapped());

        const eagle::Device cpu = eagle::Device::cpu();
        const Array<double> height(cpu, {1.0});
        fall.run(cpu,
                 {{"height", height}, {"speed", Array<double>(cpu, 1)}, {"drag", Array<double>(cpu, 1)}, {"dt", 1}});
        EXPECT_EQ(height.download()[0], 0);
    }
    EXPECT_FALSE(mapped());
}

}  // namespace
