#include <eagle/io.h>
#include <support/Throws.h>
#include <sys/resource.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <limits>
#include <random>

#include "support/Scratch.h"

namespace {

using eagle::io::TableReader;
using eagle::io::TableWriter;
using support::throwsSaying;
using CsvWriting = support::ScratchTest;

void writeManyRows(TableWriter& table) {
    for (int k = 0; k < 50'000; ++k) table.number(k).endRow();
}

TEST_F(CsvWriting, WritesTheShortestDecimals) {
    TableWriter table(folder / "table.csv", {"a", "b", "c", "d"});
    table.number(0.1).number(0.1F).number(-0.0).number(1e-300).endRow();
    table.number(0.1 + 0.2).number(std::numeric_limits<std::uint64_t>::max()).number(true).number(-HUGE_VAL).endRow();
    table.commit();
    EXPECT_EQ(load(), "a,b,c,d\n0.1,0.1,-0,1e-300\n0.30000000000000004,18446744073709551615,1,-inf\n");
}

TEST_F(CsvWriting, TextStaysText) {
    TableWriter table(folder / "table.csv", {"=h"});
    for (const char* text : {"=1+1", "+A1", "-2+3", "@SUM(A1,A2)", "\t=1", "a;=1", "-1.5", "a\"b", "x=1", ""}) {
        table.text(text).endRow();
    }
    table.commit();
    EXPECT_EQ(load(), "'=h\n'=1+1\n'+A1\n'-2+3\n\"'@SUM(A1,A2)\"\n\"'\t=1\"\n\"a;=1\"\n-1.5\n\"a\"\"b\"\nx=1\n\"\"\n");
}

TEST_F(CsvWriting, NumbersInTextStayReadable) {
    TableWriter table(folder / "table.csv", {"a", "b", "c", "d"});
    table.text("-Inf").text("+Infinity").text("-nan").text("-nan(A1)").endRow();
    table.commit();
    EXPECT_EQ(load(), "a,b,c,d\n-Inf,+Infinity,-nan,'-nan(A1)\n");
}

TEST_F(CsvWriting, RefusesMoreColumnsThanCanBeRead) {
    const std::vector<std::string> header(TableReader::maxColumns + 1, "x");
    EXPECT_TRUE(throwsSaying({"16385 columns", "limit"}, [&] { TableWriter(folder / "table.csv", header); }));
    EXPECT_EQ(fileCount(), 0);
}

TEST_F(CsvWriting, RandomRowsReadBackExactly) {
    constexpr std::string_view alphabet = "\",;\t \r\n=a1\xC3";
    std::mt19937_64 random(3);
    std::vector<std::pair<std::string, double>> rows(5000);
    TableWriter out(folder / "table.csv", {"text", "x"});
    for (auto& [text, x] : rows) {
        text = '<';
        while (random() % 8 != 0) text += alphabet[random() % alphabet.size()];
        text += '>';
        x = std::bit_cast<double>(random());
        if (std::isnan(x)) x = std::numeric_limits<double>::denorm_min();
        out.text(text).number(x).endRow();
    }
    out.commit();

    TableReader in(folder / "table.csv");
    for (const auto& [text, x] : rows) {
        ASSERT_TRUE(in.next());
        ASSERT_EQ(in.text(0), text);
        ASSERT_EQ(in.number(1), x);
    }
    EXPECT_FALSE(in.next());
}

TEST_F(CsvWriting, ReplacesItsOwnInputAndKeepsLinkAndMode) {
    constexpr auto mode = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
    permissions(save("x\n1\n2\n"), mode);
    std::filesystem::create_symlink("table.csv", folder / "link.csv");
    TableWriter out(folder / "link.csv", {"x"});
    for (TableReader in(folder / "link.csv"); in.next();) out.number(2 * in.number(0)).endRow();
    out.commit();
    EXPECT_EQ(load(), "x\n2\n4\n");
    EXPECT_EQ(status(folder / "table.csv").permissions(), mode);
    EXPECT_EQ(fileCount(), 2);
}

TEST_F(CsvWriting, LeavesNoTraceWithoutACommit) {
    {
        TableWriter table(save("old"), {"x"});
        writeManyRows(table);
    }
    EXPECT_EQ(load(), "old");
    EXPECT_EQ(fileCount(), 1);
}

TEST_F(CsvWriting, KeepsTheOldFileWhenInterrupted) {
    const auto interrupted = [&] {
        TableWriter table(save("old"), {"x"});
        writeManyRows(table);
        std::raise(SIGKILL);
    };
    EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGKILL), "");
    EXPECT_EQ(load(), "old");
}

TEST_F(CsvWriting, KeepsTheOldFileWhenSpaceRunsOut) {
    const auto runOutOfSpace = [&] {
        TableWriter table(save("old"), {"x"});
        const rlimit small{.rlim_cur = 1000, .rlim_max = 1000};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &small);
        return throwsSaying({"table.csv", "too large"}, [&] { writeManyRows(table); }) &&
               throwsSaying({"closed"}, [&] { table.commit(); });
    };
    EXPECT_EXIT(std::_Exit(runOutOfSpace() ? 0 : 1), testing::ExitedWithCode(0), "");
    EXPECT_EQ(load(), "old");
    EXPECT_EQ(fileCount(), 1);
}

TEST_F(CsvWriting, TablesAppearTogetherOrNotAtAll) {
    {
        TableWriter first(save("old"), {"x"});
        TableWriter second(folder / "second.csv", {"y"});
        create_directory(folder / "second.csv");
        EXPECT_TRUE(throwsSaying({"second.csv", "directory"}, [&] { TableWriter::commitTogether({&first, &second}); }));
    }
    EXPECT_EQ(load(), "old");
    EXPECT_EQ(fileCount(), 2);
    TableWriter first(folder / "table.csv", {"x"});
    TableWriter second(folder / "other.csv", {"#"});
    TableWriter::commitTogether({&first, &second});
    EXPECT_EQ(load() + load("other.csv"), "x\n\"#\"\n");
}

TEST_F(CsvWriting, RefusesABadPathAtOnce) {
    const auto refused = [](const std::filesystem::path& path, std::string_view cause) {
        return throwsSaying({path.native(), cause}, [&] { TableWriter(path, {"x"}); });
    };
    EXPECT_TRUE(refused(folder / "absent/table.csv", "No such file"));
    EXPECT_TRUE(refused(folder / "absent/", "No such file"));
    EXPECT_TRUE(refused(folder, "Is a directory"));
    EXPECT_TRUE(refused(folder / std::string(300, 'n'), "too long"));
    EXPECT_TRUE(refused("", "empty"));
}

TEST_F(CsvWriting, RefusesARowOfTheWrongLength) {
    TableWriter table(folder / "table.csv", {"x", "y"});
    EXPECT_TRUE(throwsSaying({"1 cells", "header has 2"}, [&] { table.number(1).endRow(); }));
    EXPECT_TRUE(throwsSaying({"not ended"}, [&] { table.commit(); }));
    EXPECT_EQ(fileCount(), 0);
}

TEST_F(CsvWriting, ADashIsStandardOutput) {
    testing::internal::CaptureStdout();
    TableWriter table("-", {"x"});
    table.number(1).endRow();
    table.commit();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "x\n1\n");
}

}  // namespace
