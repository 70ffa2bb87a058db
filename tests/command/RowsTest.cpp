// Which rows of a table run, what becomes of the others, and what guards the files meanwhile.
#include <support/Gpu.h>
#include <sys/xattr.h>

#include <cmath>
#include <numeric>
#include <random>

#include "Shell.h"

namespace {

using eagle::detail::text;
using Numbers = std::vector<double>;

class Rows : public support::ShellTest {
protected:
    /// What a line prints, which must end with this status.
    std::string printedWith(int status, const std::string& line) const {
        EXPECT_EQ(run(line), status) << line << '\n' << load("err");
        return load("out");
    }

    std::string fall = "eagle run fall.eagle --set dt=0.001 -i table.csv -o - ";
    std::string still = "eagle run fall.eagle --set dt=0 --max-steps 1 ";
    std::string stroll = "eagle run stroll.eagle ";
    std::string spring = "eagle run spring.eagle --set relTol=1e-10 --set absTol=1e-12 -i table.csv -o table.csv ";
};

class RowsOn : public Rows, public testing::WithParamInterface<std::string> {
protected:
    void SetUp() override {
        Rows::SetUp();
        device = GetParam();
        if (device == "cuda") support::needGpu();
    }
};

INSTANTIATE_TEST_SUITE_P(, RowsOn, testing::Values("cpu", "cuda"), [](const auto& each) { return each.param; });

TEST_P(RowsOn, ALocalStartsAtItsSettingAndNoRowGoesOnWithoutIt) {
    const std::string count = "eagle run count.eagle --set left=4 ";
    save("sum\n0\n100\n");
    EXPECT_EQ(printed(count + "-i table.csv -o -"), "sum,steps,status\n10,4,done\n110,4,done\n");
    printed(count + "-i table.csv -o part.csv --max-steps 2");
    printedWith(1, count + "-i part.csv -o whole.csv");
    EXPECT_TRUE(says("no table holds their local column left"));
}

TEST_P(RowsOn, AMissingValueCostsItsOwnRowAndChangesNoOther) {
    std::mt19937 random(1);
    std::string whole = "id,place,length\n";
    std::string gappy = whole;
    std::vector<bool> isMissing;
    for (int k = 0; k < 300; ++k) {
        const std::string start = text(k, ',', k % 7, ".5,");
        isMissing.push_back(random() % 4 == 0 || (k >= 64 && k < 96));
        whole += text(start, 1 + k % 9, '\n');
        gappy += isMissing.back() ? start + std::array{"\n", "NA\n", "#N/A\n"}[k % 3] : text(start, 1 + k % 9, '\n');
    }
    save(whole, "whole.csv");
    save(gappy);
    std::istringstream lines(printed(stroll + "-i whole.csv -o -"));
    std::string expected;
    int k = -1;
    for (std::string line; std::getline(lines, line); ++k)
        expected += k >= 0 && isMissing[k] ? text(k, ',', k % 7, ".5,,,0,invalid\n") : line + '\n';
    for (const char* chunk : {"32", "1024"})
        EXPECT_EQ(printedWith(3, stroll + "-i table.csv -o - --chunk " + chunk), expected);
    EXPECT_TRUE(says(text("  invalid: ", std::ranges::count(isMissing, true), '\n')));
    EXPECT_TRUE(says("column 3 \"length\": \"NA\" is missing, so the row is invalid"));
    EXPECT_LT(std::ranges::count(load("err"), '\n'), 20);
}

TEST_P(RowsOn, AnInvalidRowAddsToNoTally) {
    save("weights\n1\n2\n3\n4\n", "weights.csv");
    save("position0,position1,zone\n0,0,1\n0,,2\n0,0,\n");
    printedWith(3, "eagle run walk.eagle --table weights=weights.csv -i table.csv --tally visits=- -o o.csv");
    EXPECT_EQ(column("total"), (Numbers{0, 2, 0, 0}));
    EXPECT_TRUE(load("o.csv").ends_with(",1,done\n0,,2,,,0,invalid\n0,0,,,,0,invalid\n")) << load("o.csv");
    EXPECT_TRUE(says("  done: 1\n  invalid: 2\n2 of them did not finish\n"));
}

TEST_P(RowsOn, AnInvalidRowStaysSoThroughNpyUntilItIsMended) {
    save("place,length\n,2\n1,\n2,3\n");
    const std::string first = printedWith(3, stroll + "-i table.csv -o -");
    printedWith(3, stroll + "-i table.csv -o a.npy");
    EXPECT_TRUE(std::isnan(column("place", "a.npy").at(0)));
    EXPECT_EQ(column("length", "a.npy"), (Numbers{2, INT32_MIN, 3}));
    printedWith(3, stroll + "-i a.npy -o a.npy");
    EXPECT_EQ(printedWith(3, stroll + "-i a.npy -o -"), first);

    save(first);
    const std::string mended = printed("sed 's/^,2/0,2/; s/^1,,/1,4,/' table.csv | " + stroll + "-i - -o -");
    EXPECT_EQ(printed("printf 'place,length\\n0,2\\n1,4\\n2,3' | " + stroll + "-i - -o -"), mended);
}

TEST_P(RowsOn, AStandInNeverBecomesData) {
    save(
        "place,length,moves,steps,status\n0,3,-2147483648,0,invalid\n0,9,5,5,step-limit\n0,-2147483648,,0,invalid\n0,2,"
        "7,0,\n");
    const std::string together = printedWith(3, stroll + "-i table.csv -o -");
    EXPECT_EQ(column("steps"), (Numbers{3, 9, 0, 2}));
    EXPECT_TRUE(says("may stand for a missing value"));
    EXPECT_EQ(printedWith(3, stroll + "-i table.csv -o - --chunk 1"), together);
}

TEST_P(RowsOn, GoesOnWithItsOutputsAndWithNewRandomNumbers) {
    constexpr int count = 4000;
    std::string table = "place,length\n0,3\n";
    for (int k = 1; k < count; ++k) table += "0,8\n";
    save(table);
    printed(stroll + "-i table.csv -o half.csv --max-steps 4");
    printed(stroll + "-i half.csv -o whole.csv");
    EXPECT_TRUE(says("1 of them had finished in an earlier run"));
    EXPECT_EQ(printed(stroll + "-i half.csv -o - --chunk 256"), load("whole.csv"));
    Numbers lengths(count, 8);
    lengths[0] = 3;
    EXPECT_EQ(column("moves", "whole.csv"), lengths);
    EXPECT_EQ(column("steps", "whole.csv"), lengths);
    const Numbers places = column("place", "whole.csv");
    EXPECT_EQ(places[0], column("place", "half.csv")[0]);
    // Eight independent steps have a variance of 8. The same four twice would have 16.
    EXPECT_NEAR(std::inner_product(places.begin(), places.end(), places.begin(), 0.0) / count, 8, 0.7);

    printed(stroll + "-i whole.csv -o - --restart");
    EXPECT_EQ(column("steps"), lengths);
    EXPECT_NE(column("place")[0], places[0]);
}

TEST_P(RowsOn, AnOdeGoesOnFromEachRowsOwnTime) {
    save("y0,y1,omega\n1,0,0.001\n1,0,5\n1,0,\n");
    printedWith(3, spring + "--set from=1 --set to=3 --max-steps 20");
    EXPECT_TRUE(says("  done: 1\n  step-limit: 1"));
    printed("sed -i 's/^1,0,,,0/1,0,2,,0/' table.csv; " + spring + "--set from=1 --set to=3");
    EXPECT_TRUE(says("1 of them had finished"));
    const auto expectAt = [&](double time) {
        EXPECT_EQ(column("time", "table.csv"), Numbers(3, time));
        for (int k = 0; k < 3; ++k) {
            EXPECT_NEAR(column("y0", "table.csv")[k], std::cos(column("omega", "table.csv")[k] * (time - 1)), 1e-8);
            EXPECT_EQ(column("steps", "table.csv")[k],
                      column("accepted", "table.csv")[k] + column("rejected", "table.csv")[k]);
        }
    };
    expectAt(3);
    const std::string finished = load();
    printed(spring + "--set from=1 --set to=3");
    EXPECT_EQ(load(), finished);
    printedWith(1, spring + "--set from=5 --set to=6");
    EXPECT_TRUE(says("\"time\": \"3\" is where the row has got to"));
    printed(spring + "--set to=4.1");
    EXPECT_TRUE(says("3 of them went on"));
    expectAt(4.1);
}

TEST_P(RowsOn, TheStatisticsLeaveOutWhatDidNotFinish) {
    const std::string line = stroll + "--samples 70000 --statistics s.csv ";
    const std::string table = printedWith(3, line);
    EXPECT_TRUE(says("7000 of them did not finish, and are left out of the statistics"));
    EXPECT_NEAR(column("mean", "s.csv").at(1), 5, 1e-12);  // of the lengths 1 to 9
    EXPECT_EQ(column("least", "s.csv").at(1), 1);
    EXPECT_EQ(column("non-finite", "s.csv"), Numbers(4));
    EXPECT_EQ(printedWith(3, line + "--chunk 4096 --checkpoint saved"), table);
    EXPECT_EQ(printedWith(3, line + "--checkpoint saved"), table);
    EXPECT_TRUE(says("70000 of them came from the checkpoint"));

    printedWith(3, line + "--max-steps 5");  // whose limit is an end like any other
    EXPECT_NEAR(column("mean", "s.csv").at(3), (1 + 2 + 3 + 4 + 5 * 5) / 9.0, 1e-12);
}

TEST_F(Rows, StoredStatisticsFollowWhetherTheLimitWasChosen) {
    const std::string line =
        "eagle run fall.eagle --samples 1 --set height=1 --set speed=0 --set drag=0 --set dt=0 --checkpoint saved "
        "--statistics s.csv ";
    printedWith(3, line);
    EXPECT_TRUE(std::isnan(column("mean", "s.csv").at(0)));
    printed(line + "--max-steps 1e6");
    EXPECT_EQ(column("mean", "s.csv").at(0), 1);
}

TEST_F(Rows, AnotherPluginsOutputIsRunInFull) {
    save("place,length,steps,status\n0,2,77,done\n");
    printed(stroll + "-i table.csv -o -");
    EXPECT_EQ(column("steps"), Numbers{2});
}

TEST_F(Rows, SoIsOneWithTheSameColumnsUnlessThePluginWasOnlyRenamedOrBuiltAgain) {
    save("place,length\n0,2\n");
    if (setxattr((folder / "table.csv").c_str(), "user.test", "", 0, 0) != 0) GTEST_SKIP() << "no extended attributes";
    printed(
        "mkdir new; for to in renamed.eagle other.eagle new/stroll.eagle; do cp -rL stroll.eagle $to; done; "
        "sed -i 's/\"builtWith\": *\"[^\"]*\"/\"builtWith\": \"9\"/' other.eagle/*.json new/*/*.json; " +
        stroll + "-i table.csv -o first.csv");
    const auto leavesAlone = [&](const std::string& plugin, const char* input) {
        printed("eagle run " + plugin + " -o - " + input);
        return static_cast<bool>(says("were left alone"));
    };
    EXPECT_TRUE(leavesAlone("renamed.eagle", "-i first.csv"));
    EXPECT_TRUE(leavesAlone("new/stroll.eagle/", "-i first.csv"));
    EXPECT_FALSE(leavesAlone("other.eagle", "-i first.csv"));
    EXPECT_FALSE(leavesAlone("other.eagle", "-i - < first.csv"));
    printed("cp first.csv copy.csv; sleep 0.02; cp copy.csv first.csv");
    EXPECT_TRUE(leavesAlone("other.eagle", "-i first.csv")) << "what overwrites a file is not what its mark names";
}

TEST_F(Rows, LeavesOutTotalsAndKeepsTheirNamesakes) {
    const std::string rows = "name,height,speed,drag\na,5,0,0.01\nb,20,0,0.02\n";
    save(rows);
    const std::string clean = printed(fall);
    for (const char* total : {"Total,25,0,0.03\n", "TOTAL:,25.001,,\n\n", "Sum,25,,\n", "North Total,25,0,0.03"}) {
        save(rows + total);
        EXPECT_EQ(printed(fall), clean) << total;
        EXPECT_TRUE(says("line 4, column 1 \"name\""));
    }
    save(rows + "Subtotal,25,0,0.03\nc,1,0,0\nSubtotal,1,0,0\nGrand Total,26,0,0.03\n");
    printed(fall + "--chunk 1");
    EXPECT_EQ(column("drag"), (Numbers{0.01, 0.02, 0}));

    save(rows + "Total,4.905,0,0\nTotalled,4.905,0,0\ntotal,4.905,0,0\n");
    printed(fall + "--chunk 1");
    EXPECT_EQ(column("drag"), (Numbers{0.01, 0.02, 0, 0, 0}));
    EXPECT_TRUE(says("\"Total\" labels a row that is no sum of those above, so it is a sample"));
    save("kind,height,speed,drag\ndirect,5,0,0\ntotal,5,0,0\ndirect,7,0,0\ntotal,7,,0\n");
    printedWith(3, fall);
    EXPECT_EQ(column("height").size(), 4U);
    save(rows + "Total,25 m,0,0.03\n");
    printedWith(1, fall);

    save(rows + "Total,99,0,0.5\n");
    printedWith(3, still + "-i table.csv -o a.npy");
    printedWith(3, still + "-i a.npy -o a.npy");
    EXPECT_TRUE(printedWith(3, fall + "--chunk 1").ends_with("\nTotal,99,0,0.5,0,invalid\n"));
}

TEST_F(Rows, NamesTheDialectAndTakesWhatTheFileCannotTell) {
    save("height;speed;drag\n4.905;0;0\n");
    printedWith(1, fall);
    EXPECT_TRUE(says("--decimal"));
    printed(still + "-i table.csv -o - --decimal ,");
    EXPECT_EQ(column("height"), Numbers{4905});
    EXPECT_TRUE(says("input: semicolons between its cells, a decimal comma\n"));
    save("0.4905D1 0 0\n");
    printed("gzip <table.csv | " + still + "-i - -o - --columns 'height, speed, drag'");
    EXPECT_EQ(column("height"), Numbers{4.905});
    EXPECT_TRUE(says("input: blanks between its cells, a decimal point, gzip\n"));
    printedWith(2, fall + "--decimal point");
}

TEST_F(Rows, TheGuardAgainstFormulasIsUndoneOnlyInItsOwnOutput) {
    save("=h,height,speed,drag\n=A1,1,0,0\n\"#2\",1,0,0\n");
    const std::string direct = printed(still + "-i table.csv -o - --format npy");
    printed(still + "-i table.csv -o table.csv");
    EXPECT_TRUE(load().starts_with("'=h,height,speed,drag,steps,status\n'=A1,"));
    EXPECT_EQ(printed(still + "-i table.csv -o - --restart"), load());
    EXPECT_EQ(printed(still + "-i table.csv -o - --restart --format npy"), direct);

    save("id,height,speed,drag\n'=A1,1,0,0\n");
    printed(still + "-i table.csv -o a.npy");
    eagle::io::TableReader array(folder / "a.npy");
    ASSERT_TRUE(array.next());
    EXPECT_EQ(array.text(0), "'=A1");
}

// The run waits for a reader of the tally's pipe, by which time it has opened the input.
TEST_F(Rows, AnInputThatChangesIsAnErrorAndLeavesNoOutput) {
    save("weights\n1\n", "weights.csv");
    for (const char* change : {"echo 0,0,0 >>table.csv", "sed -i s/1,1/2,2/ table.csv"}) {
        save("position0,position1,zone\n1,1,0\n");
        printedWith(1, text("rm -f pipe; mkfifo pipe; { exec 3>pipe; ", change, "; cat weights.csv >&3; } & ",
                            "eagle run walk.eagle --table weights=pipe -i table.csv -o o.csv --tally visits=v.csv"));
        EXPECT_TRUE(says("table.csv: the file changed"));
        EXPECT_FALSE(exists(folder / "o.csv") || exists(folder / "v.csv"));
    }
}

TEST_P(RowsOn, ACheckpointKeepsTheChunksThatAMendLeftAlone) {
    std::string table = "place,length\n";
    for (int k = 0; k < 1000; ++k) table += text(k, ',', k == 900 ? "x" : "3", '\n');
    save(table.erase(table.find("\n100,3") + 5, 1));
    const std::string line = stroll + "-i table.csv -o - ";
    printedWith(1, line + "--chunk 64 --checkpoint saved");
    const std::string gappy = printedWith(3, "sed -i s/x/4/ table.csv; " + line);
    EXPECT_EQ(printedWith(3, line + "--chunk 64 --checkpoint saved"), gappy);
    EXPECT_TRUE(says("of them came from the checkpoint"));

    // A 0 is what the missing value's place held.
    for (const auto& [change, kept] : {std::pair{"s/^100,$/100,0/", 936}, {"/^700,/d", 640}, {"$a5,5", 999}}) {
        const std::string expected = printed(text("sed -i '", change, "' table.csv; ", line));
        EXPECT_EQ(printed(line + "--checkpoint saved"), expected);
        EXPECT_TRUE(says(text(kept, " of them came from the checkpoint"))) << change;
    }
}

}  // namespace
