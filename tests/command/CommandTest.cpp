#include <eagle/Layout.h>
#include <eagle/Monitor.h>
#include <eagle/plugin/Plugin.h>
#include <fcntl.h>
#include <support/Gpu.h>
#include <support/Throws.h>

#include <cmath>
#include <numbers>

#include "Shell.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's own name for it
extern "C" const char* __asan_default_options() { return support::sanitizerOptions; }

namespace {

using namespace std::string_literals;
using Numbers = std::vector<double>;

class Command : public support::ShellTest {
protected:
    void SetUp() override {
        ShellTest::SetUp();
        save("id,height,speed,drag\n007,4.905,0,0\nhigh,1000000.5,0,0.1\n", "drops.csv");
        save("weights\n1\n2\n3\n4\n", "weights.csv");
        save("y0,y1,omega\n1,0,1\n1,0,2\n", "springs.csv");
    }

    // Nothing lands in years.
    pid_t startEndless(const std::string& rest = "") const {
        return start(
            "exec eagle run fall.eagle --samples 1e5 --set height=1 --set speed=0 --set drag=0 --set dt=0 "
            "--max-steps 4e9 -o drops.csv " +
            rest);
    }

    std::string fall = "eagle run fall.eagle --set dt=0.001 --max-steps 50000 ";
    std::string walk = "eagle run walk.eagle --table weights=weights.csv ";
    std::string spring = "eagle run spring.eagle --set relTol=1e-10 --set absTol=1e-12,1e-12 -o - ";
};

class CommandOn : public Command, public testing::WithParamInterface<std::string> {
protected:
    void SetUp() override {
        Command::SetUp();
        device = GetParam();
        if (device == "cuda") support::needGpu();
    }
};

INSTANTIATE_TEST_SUITE_P(, CommandOn, testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; });

TEST_P(CommandOn, RunsATableUntilDone) {
    printed("EAGLE_DEVICE=abacus " + fall + "--input drops.csv --output landed.csv --device " + device);
    EXPECT_TRUE(load("landed.csv").starts_with("id,height,speed,drag,steps,status\n007,0,"));
    EXPECT_TRUE(load("landed.csv").ends_with(",0.1,50000,step-limit\n"));
    EXPECT_EQ(column("steps", "landed.csv"), (Numbers{1000, 50000}));  // sqrt(2 h / g) is a second
    EXPECT_NEAR(column("speed", "landed.csv").at(1), std::sqrt(9.81 / 0.1), 1e-9);
    EXPECT_TRUE(load("err").starts_with("2 rows on " + device)) << load("err");
    EXPECT_TRUE(says("  done: 1\n  step-limit: 1"));
}

TEST_P(CommandOn, TheDefaultStepLimitShowsInTheExitStatusAndAChosenOneDoesNot) {
    const std::string still = "eagle run fall.eagle --set dt=0 -i drops.csv -o still.csv --device " + device;
    EXPECT_EQ(run(still), 3);
    EXPECT_TRUE(says("default limit of 1000000 steps; give --max-steps"));
    EXPECT_EQ(column("steps", "still.csv"), (Numbers{1e6, 1e6}));
    printed(still + " --max-steps 1e6");
    EXPECT_TRUE(load("still.csv").ends_with(",1000000,step-limit\n"));
}

TEST_P(CommandOn, GeneratesSamplesFromTheDocumentedStreamsInAnyChunks) {
    const std::string line = walk + "--samples 1000 --seed 7 --set wind=0.5,2 -o - --tally visits=visits.csv ";
    const std::string whole = printed(line);
    const std::string tally = load("visits.csv");
    EXPECT_TRUE(whole.starts_with("position0,position1,zone,number,outside,steps,status\n"));
    EXPECT_TRUE(whole.ends_with(",1,done\n"));
    EXPECT_TRUE(tally.starts_with("bin,total,standard_error\n"));
    EXPECT_EQ(column("total", "visits.csv"), (Numbers{250, 500, 750, 1000}));
    EXPECT_EQ(column("number").at(999), 999);
    EXPECT_EQ(printed(line + "--chunk 93 --threads 1"), whole);
    EXPECT_EQ(load("visits.csv"), tally);

    using namespace eagle;
    const Device here = Device::named(device);
    const Array<Vec<double, 2>> position(here, 1000);
    const plugin::Bindings bindings{{"position", position},
                                    {"zone", Array<int>(here, 1000)},
                                    {"wind", Vec<double, 2>{0.5, 2}},
                                    {"weights", Array<double>(here, 4)},
                                    {"random", Random(here, 1000, 7, 0)},
                                    {"visits", Tally(here, 4, {.resolution = 1e-6, .batches = 7})},
                                    {"number", Array<std::uint64_t>(here, 1000)},
                                    {"outside", Array<bool>(here, 1000)}};
    const auto direct = plugin::Plugin::load(folder / "walk.eagle");
    direct.start(here, bindings, Random(here, 1000, 7, std::uint64_t{1} << 32));
    direct.run(here, bindings);
    EXPECT_EQ(column("position0").at(999), position.download().at(999)[0]);
}

TEST_P(CommandOn, SolvesAnOdeOverOneSpanOrEachRowsOwn) {
    EXPECT_TRUE(
        printed(spring + "-i springs.csv --set to=1").starts_with("y0,y1,omega,time,accepted,rejected,steps,status\n"));
    EXPECT_NEAR(column("y0").at(1), std::cos(2.0), 1e-8);
    EXPECT_EQ(column("steps").at(1), column("accepted").at(1) + column("rejected").at(1));

    save("From,to,y0,y1,omega\n1,0.5,1,0,1\n10,20,1,0,2\n");
    printed(spring + "-i table.csv --set wall=0 --chunk 1");
    EXPECT_NEAR(column("y1").at(0), std::sin(0.5), 1e-8);
    EXPECT_NEAR(column("time").at(1), 10 + std::numbers::pi / 4, 1e-8);
}

TEST_P(CommandOn, AHeaderAloneIsAnEmptyRun) {
    EXPECT_EQ(printed("echo height,speed,drag | " + fall + "-i - -o -"), "height,speed,drag,steps,status\n");
    printed("echo y0,y1,omega,to | " + spring + "-i -");
    printed(walk + "--samples 0 --tally visits=-");
    EXPECT_EQ(column("total"), Numbers(4));
}

TEST_P(CommandOn, ASignalEndsALongRunAndChangesNothing) {
    const std::string before = load("drops.csv");
    const auto files = fileCount();
    for (const int signal : {SIGINT, SIGTERM}) {
        const pid_t child = startEndless();
        usleep(device == "cpu" ? 300'000 : 2'000'000);
        kill(child, signal);
        EXPECT_EQ(await(child), 128 + signal) << load("err");
        EXPECT_EQ(load("drops.csv"), before);
        EXPECT_EQ(fileCount(), files);
    }
}

TEST_F(Command, ChoosesAGpuIfThereIsOne) {
    device = "";
    printed(fall + "-i drops.csv -o -");
    EXPECT_TRUE(says(support::hasGpu() ? "on cuda" : "on cpu"));
    printed(fall + "-i drops.csv -o - --device cpu --threads 3 --cpu-variant baseline");
    EXPECT_TRUE(says("cpu (3 threads) with baseline"));
}

TEST_F(Command, ASpreadsheetsFileGivesTheCleanOnesResult) {
    save("id,x,height,speed,drag\n=A1,\"-1,5\",4.905,0,0.25\n");
    const std::string clean = printed(fall + "-i table.csv -o -");
    EXPECT_TRUE(says("\n'=A1,\"-1,5\",0,", "out"));
    save(
        "\xEF\xBB\xBF"
        "Drops\r\n\r\nid;x;HEIGHT;\"Speed\";drag;\r\n=A1;-1,5; 4,905 ;0;2,5E-01;\r\n;;;\r\n");
    EXPECT_EQ(printed(fall + "-i table.csv -o -"), clean);
}

TEST_F(Command, TellsWhatItLeftOutOrCouldNotBeSureOf) {
    save("2024;;\nheight;x;note\n1,5;1.500;\"\n2;0;\"\n#3;0;7\n;;\nnan;0;0\n");
    printed(fall + "--set speed=0 --set drag=0 -i table.csv -o o.tsv --format csv");
    EXPECT_TRUE(says("left out 1 line above the header on line 2"));
    EXPECT_TRUE(says("line 4 looks like a row"));
    EXPECT_TRUE(says("line 6 of the input has no values"));
    EXPECT_TRUE(says("\"nan\" goes to the plugin"));
    EXPECT_TRUE(says("line 5 looks like a row, but like any line that starts with #"));
}

TEST_F(Command, TakesRowsThatWereAddedToAnEarlierOutput) {
    save("height,speed,drag,Steps,Status\n4.905,0,0,7,user-3\n4.905,0,0,,\n");
    EXPECT_TRUE(printed(fall + "-i table.csv -o -").starts_with("height,speed,drag,steps,status\n"));
    EXPECT_EQ(column("steps"), (Numbers{7, 1000}));
}

TEST_F(Command, EitherFormatGoesToEitherAndThroughPipes) {
    const std::string still = "eagle run fall.eagle --set dt=0 --max-steps 1 ";
    const std::string expected = printed(fall + "-i drops.csv -o -");
    printed(still + "-i drops.csv -o a.npy");
    EXPECT_TRUE(
        says("('id', '<U4'), ('height', '<f8'), ('speed', '<f8'), ('drag', '<f8'), ('steps', '<u4'), ", "a.npy"));
    EXPECT_EQ(printed(still + "-i drops.csv -o - --format npy"), load("a.npy"));
    EXPECT_EQ(printed("cat a.npy | " + still + "-i - -o - --chunk 1 --restart"), load("a.npy"));
    EXPECT_EQ(printed(still + "-i a.npy -o a.npy && " + fall + "-i a.npy -o - --restart"), expected);
}

TEST_F(Command, RunsAgainOnItsOwnOutputInPlace) {
    save("zone,position1,Number,position0\n3.0,0,mine,0\n");
    const std::string line = walk + "--set scale=0 --set wind0=2 -i table.csv -o table.csv";
    printed(line + " && " + line);
    EXPECT_EQ(load(), "zone,position1,Number,position0,number,outside,steps,status\n3,-1,mine,2,0,1,1,done\n");
    printed(line + " --restart");
    EXPECT_EQ(load(), "zone,position1,Number,position0,number,outside,steps,status\n3,-2,mine,4,0,1,1,done\n");
    EXPECT_TRUE(says("the tally visits is not kept"));
}

TEST_F(Command, SetsAColumnThatTheInputLacks) {
    EXPECT_TRUE(printed("printf 'height\\n4.905\\n' | " + fall + "-i - -o - --set speed=0 --set drag=0")
                    .starts_with("height,speed,steps,status\n0,9.8"));
}

TEST_F(Command, PicksALookupTablesColumn) {
    eagle::io::TableWriter array(folder / "w.npy", {{"any", eagle::NumberType::Int8}}, std::nullopt);
    array.number(5).endRow();
    array.commit();
    const std::string line = "eagle run walk.eagle --samples 1 --tally visits=- --table weights=";
    EXPECT_TRUE(printed(line + "w.npy").starts_with("bin,total,standard_error\n0,5,"));
    for (const char* bytes :
         {"zone,Weights\n0,5\n", "A title\nweights\n5\n", "value\n5\n\n", "5.0e+00\n", "# mass\n5\n",
          "\"x\"\n\"1\" 5\n", ",x\n0,5\n", "weights\n5\n6\nTotal\n", "# my weights\n5\n"}) {
        EXPECT_TRUE(printed(line + save(bytes).filename().string()).starts_with("bin,total,standard_error\n0,5,"))
            << bytes;
    }
    for (const auto& [bytes, cause] : {std::pair{"5\n6\n", "header or the first value"},
                                       {"a,b\n1,2\n", "\"weights\""},
                                       {"NA\n2\n", "header or the first value"},
                                       {"#DIV/0!\n2\n", "header or the first value"},
                                       {"weights\n1\n\"\"\n3\n", R"(line 3, column 1 "weights": "" is empty)"},
                                       {"weights\n1\n\n3\n", "line 3, column 1: a blank line"},
                                       {"weights\n", "no rows"},
                                       {"weights\nnan\n", "NaN or infinite"}}) {
        EXPECT_EQ(run(line + save(bytes).filename().string()), 1);
        EXPECT_TRUE(says(cause));
    }
}

TEST_F(Command, NamesEachMistakeAndChangesNothing) {
    const std::string plain = "eagle run fall.eagle -i drops.csv -o old.csv ";
    const std::string drops = plain + "--set dt=1 ";
    const std::string walks = walk + "--samples 9 -o old.csv ";
    const auto with = [&](const std::string& table, const std::string& command) {
        return "printf '" + table + "' | " + command + "-i - -o old.csv";
    };
    const std::tuple<std::string, int, const char*> cases[] = {
        {"eagle", 2, "Subcommands"},
        {"eagle help", 2, "help; see `eagle --help`"},
        {"eagle run fall.eagle drops.csv", 2, "drops.csv; see `eagle run --help`"},
        {drops + "--checkpoint old.csv", 2, "also the folder of --checkpoint"},
        {"eagle run fall.eagle -o old.csv", 2, "--input FILE or --samples N"},
        {"eagle run fall.eagle -i drops.csv", 2, "add --output"},
        {"eagle run absent.eagle -i drops.csv -o old.csv", 1, "absent.eagle"},
        {plain, 2, "add --set dt=VALUE"},
        {plain + "--set dt", 2, "NAME=VALUE"},
        {plain + "--set dt=0,001", 2, "is not one number"},
        {plain + "--set Dt=1", 2, "no parameter \"Dt\"; it has dt"},
        {drops + "--set dt=2", 2, "set twice"},
        {drops + "--set drag=2", 2, "the input has that column too"},
        {drops + "--table x=weights.csv", 2, "no table \"x\""},
        {drops + "--max-steps 0", 2, "from 1 to 4294967295"},
        {drops + "--seed -1", 2, "beyond the range"},
        {drops + "--device gpu", 2, "cpu, cuda or cuda:N"},
        {drops + "--cpu-variant mmx", 2, "mmx"},
        {drops + "--device cuda:x", 2, "cpu, cuda or cuda:N"},
        {drops + "--max-steps 50.000", 2, "is ambiguous"},
        {fall + "-i drops.csv -o o.XLSX", 2, "not .xlsx"},
        {fall + "-i drops.csv -o o.csv.gz", 2, "or add --format"},
        {walks + "--tally visits=v.tsv", 2, "not .tsv"},
        {with(R"(height;speed;drag\n1.500;0;0\n1,500;0;0)", fall), 1, R"(line 2, column 1 "height": "1.500" is ambig)"},
        {with(R"(height;speed;drag\n1.500;0;1,125)", fall), 1, "is ambiguous"},
        {with(R"(height,speed,drag,Steps,Status\n1,0,0,9000,married)", fall), 1, R"(column 5 "Status": "married")"},
        {with(R"(height,speed,drag,steps,status\n1,0,0,1,done\n1,0,0,9000,)", fall), 1, "line 3, column 5"},
        {with(R"(y0,y1,omega,time,steps,status\n)", "eagle run spring.eagle --set to=1 "), 1, "time would be lost"},
        {with(R"(1,0,0\n)", fall), 1, "name its columns with --columns"},
        {with(R"(1,0,0\n)", fall + "--columns height,speed "), 1, "is no row of the 2 columns"},
        {with(R"(3\n4\nheight\n5)", fall + "--set speed=0 --set drag=0 "), 1, "line 1 looks like data"},
        {with(R"(3,0,0\nheight,speed,drag,note\n5,0,0,x)", fall), 1, "line 1 looks like data"},
        {with(R"(3,5;0,5;0,5\nheight;speed;drag\n5;0;0)", fall), 1, "line 1 looks like data"},
        {drops + "--format xls", 2, "neither csv nor npy"},
        {fall + "--samples 5 -o old.csv", 2, "no starting body"},
        {fall + "-i drops.csv -o fall.eagle/manifest.json --format xls", 2, "a file of the plugin"},
        {"eagle run walk.eagle --samples 9 -o old.csv", 2, "add --table weights=FILE"},
        {walks + "--set wind=1", 2, "takes 2 values"},
        {walks + "--set zone=1", 2, "starting body makes"},
        {walks + "--tally visits=./old.csv", 2, "also the file of --output"},
        {walks + "--tally visits=weights.csv", 2, "also the file of --table"},
        {walks + "--tally visits=absent/v.csv", 1, "absent/v.csv"},
        {walks + "--tally visits=/dev/full", 1, "No space left"},
        {"ulimit -f 400; " + walk + "--samples 3e4 -o old.csv --tally visits=v.csv", 1, "old.csv: File too large"},
        {spring + "-i springs.csv", 2, "--set to=TIME"},
        {spring + "-i springs.csv --set to=1 --set step=1", 2, "no parameter \"step\""},
        {spring + "-i springs.csv --set to=1 --set firstStep=-1", 2, "--set: firstStep is -1"},
        {spring + "-i springs.csv --set to=nan", 2, "--set: to is nan"},
        {spring + "-i springs.csv --set from=inf", 2, "--set: from is inf"},
        {spring + "-i springs.csv --set from=-1e308 --set to=1e308", 2, "--set: to - from is inf"},
        {with("", fall), 1, "empty"},
        {with("height,speed\\n", fall), 1, "missing column \"drag\""},
        {with("height,speed,drag\\n1,0,0\\n1,x,0", fall + "--chunk 1 "), 1, "line 3, column 2 \"speed\""},
        {with("height,speed,drag,status\\n", fall), 1, "status would be lost"},
        {with("position0,position1,zone\\n0,0,1.5", walk), 1, R"(line 2, column 3 "zone": "1.5" is not a whole)"},
        {with("position0,position1,zone\\n0,0,4", walk), 1, "weights"},
        {with("position0,position1,zone,scale\\n", walk), 2, "scale is a parameter"},
    };
    save("old", "old.csv");
    const auto files = fileCount();
    for (const auto& [line, status, cause] : cases) {
        EXPECT_EQ(run(line), status) << line;
        EXPECT_TRUE(says(cause)) << line;
        EXPECT_EQ(load("out") + load("old.csv"), "old") << line;
        EXPECT_EQ(fileCount(), files) << line;
    }
}

TEST_F(Command, RefusesAPluginsColumnsThatCannotBeToldApart) {
    using namespace eagle::command;
    using eagle::plugin::Role;
    const eagle::io::TableReader table(save("e,steps\n"));
    const auto refuses = [&](const std::vector<Column>& columns, std::string_view cause) {
        const RunRequest request;
        return support::throwsSaying({cause}, [&] { layoutOf({request, {.columns = columns}}, &table); });
    };
    EXPECT_TRUE(refuses({{"steps", Role::State}}, "its column steps has the name of one that eagle run adds"));
    EXPECT_TRUE(refuses({{"status", Role::Output}}, "its column status has the name"));
    EXPECT_TRUE(refuses({{"e", Role::State}, {"E", Role::Input}}, "cannot be both e and E"));
}

TEST_F(Command, AClosedPipeEndsItQuietly) {
    printed("{ " + walk + "--samples 1e5 -o - --tally visits=v.csv; echo $? >status; } | head -n 1");
    EXPECT_EQ(load("status") + load("err"), "141\n");
    EXPECT_FALSE(exists(folder / "v.csv"));
}

TEST_F(Command, ASignalEndsItWhileAPipeStalls) {
    printed("mkfifo pipe");
    for (const std::string& line : {walk + "--samples 1e5 -o - 1<>pipe", fall + "-i - -o - <>pipe"}) {
        const pid_t child = start("exec " + line);
        usleep(300'000);
        kill(child, SIGINT);
        EXPECT_EQ(await(child), 128 + SIGINT) << line;
    }
}

TEST_F(Command, DrawsABarOnATerminal) {
    EXPECT_EQ(eagle::command::barFor(25'000, 1e5, 20),
              "[######------------------] 25%  25.0k rows  1.25k rows/s  0:01:00 left");
    EXPECT_EQ(eagle::command::barFor(999'999, std::nullopt, 2000), "1.00M rows  500 rows/s");

    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no terminals";
    const pid_t child = startEndless("2>"s + ptsname(terminal));
    char shown[64] = {};
    EXPECT_GT(read(terminal, shown, sizeof shown - 1), 0);
    kill(child, SIGTERM);
    await(child);
    close(terminal);
    EXPECT_TRUE(std::string(shown).starts_with("\r[------------------------] 0%")) << shown;
}

TEST_F(Command, DescribesItselfAndAPlugin) {
    printed("eagle info && eagle run --help && eagle inspect walk.eagle");
    for (const char* phrase :
         {"version: ", "threads: ", "SIMD width: ", "  cpu (", "Exit status", "kind: once", "position0, position1",
          "default 0,-1", "needs --table weights=FILE", "cpu-baseline.so"}) {
        EXPECT_TRUE(says(phrase, "out"));
    }
    EXPECT_EQ(run("cp -rL fall.eagle copy; echo >>copy/cpu-baseline.so; eagle inspect copy"), 1);
    EXPECT_TRUE(says("cpu-baseline.so"));
}

// The test plugins are built by this command too. Here a script stands in for the compiler, to show its arguments.
TEST_F(Command, BuildHandsItsOptionsToTheCompiler) {
    save("printf '<%s>' \"$@\"; exit 1", "cxx");
    EXPECT_EQ(run("CXX='sh cxx' eagle build -I 'a b' -DN=1 drops.csv -o p.eagle --no-gpu"), 1);
    if (says("headers are in neither")) GTEST_SKIP() << "the program was moved away from its headers";
    EXPECT_TRUE(says("/a b><-DN=1>"));
    EXPECT_FALSE(exists(folder / "p.eagle"));
    EXPECT_EQ(run("eagle build drops.csv -o p.eagle --gpu-arch hopper"), 2);
}

}  // namespace
