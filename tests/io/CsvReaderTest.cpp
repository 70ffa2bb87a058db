#include <eagle/io.h>
#include <support/Throws.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "support/Scratch.h"

namespace {

using eagle::io::TableReader;
using support::throwsSaying;
using Lines = std::vector<std::string>;

class CsvReading : public support::ScratchTest {
protected:
    // Each row of a table with the columns name and x, as "line|name|x", or the message that refuses it.
    Lines read(std::string_view bytes, const eagle::io::ReadOptions& options = {}) const {
        TableReader table(save(bytes), {"name", "x"}, options);
        const std::size_t name = table.column("name");
        const std::size_t x = table.column("x");
        Lines rows;
        while (table.next()) {
            try {
                rows.push_back(eagle::detail::text(table.line(), '|', table.text(name), '|', table.number(x)));
            } catch (const eagle::Error& error) {
                const std::string message = error.what();
                rows.push_back(message.substr(message.find(".csv: ") + 6));
            }
        }
        return rows;
    }

    testing::AssertionResult refuses(std::string_view bytes, std::initializer_list<std::string_view> phrases) const {
        return throwsSaying(phrases, [&] { read(bytes); });
    }
};

TEST_F(CsvReading, TellsTheBlankLinesItSkipsAndHowFarItIs) {
    TableReader table(save("name,x\nEros,1\n\n\nToro,2\n"), {"x"});
    ASSERT_TRUE(table.next());
    EXPECT_EQ(table.blankLinesAbove(), 0U);
    ASSERT_TRUE(table.next());
    EXPECT_EQ(table.blankLinesAbove(), 2U);
    EXPECT_FALSE(table.next());
    EXPECT_EQ(table.fractionRead(), 1.0);
}

TEST_F(CsvReading, GivesOneResultHoweverTheFileWasSaved) {
    for (const char* bytes : {
             "name,x\nEros,1.5\nToro,-20\n",
             "\xEF\xBB\xBF\"name\",x\r\nEros,1.5\r\nToro,-20",
             "name,x\rEros,1.5\rToro,-20\r",
             "name;x\nEros;1,5\nToro;-2,0E+01\n",
             "name\tx\nEros\t1,5\nToro\t−20\n",
             " name , x \n \"  Eros \" ,\t+1.5\xC2\xA0\nToro  ,\"-20\"\n\n  \n,,\n",
             "X,other,NAME\n1.5,,Eros\n-20,,Toro\n",
             "name,x,\nEros,1.5\nToro,-20,,\n",
             "#name,x\nEros,1.5\nToro,-20\n",
             "# name,x\nEros,1.5\nToro,\"-20,0\"\n",
         }) {
        EXPECT_EQ(read(bytes), (Lines{"2|Eros|1.5", "3|Toro|-20"})) << bytes;
    }
}

TEST_F(CsvReading, SkipsATitleAndCountsItsLines) {
    for (const char* title : {"Bodies, by name\n\n", "sep=;\r\n;\r\n", "\"An open quote\nx;2024\n", "\n2024\n"}) {
        EXPECT_EQ(read(title + std::string("name;x\n\nEros;0,5\n")), Lines{"5|Eros|0.5"}) << title;
    }
    EXPECT_TRUE(refuses("433,1\nname,x\nToro,2\n", {"line 1 looks like data", "header on line 2"}));
}

TEST_F(CsvReading, TakesTheFirstLineWhenNoColumnIsRequired) {
    EXPECT_EQ(TableReader(save("\na;b, c;d\n")).header(), (Lines{"a", "b, c", "d"}));
}

TEST_F(CsvReading, KeepsWhatQuotesProtect) {
    EXPECT_EQ(read("\"two\nlines\",name,x\n,\"a,\"\"b\"\"\r\nc\",1\n,5\" disk,2\n,\"d\ne\",3"),
              (Lines{"3|a,\"b\"\r\nc|1", "5|5\" disk|2", "6|d\ne|3"}));
}

TEST_F(CsvReading, AnOpenQuoteSpoilsOnlyItsRow) {
    const Lines rows{"line 2, column 1: a quote is not closed", "3|Toro|2"};
    EXPECT_EQ(read("name,x\n\"Eros,1\n\"Toro\",2\n"), rows);
    EXPECT_EQ(read("name,x\n\"Eros,1\nToro,2\n"), rows);
    EXPECT_TRUE(read("name,x\n\"Big\" one,1\n").at(0).starts_with("line 2, column 1: the cell starts with a quote"));
}

TEST_F(CsvReading, RefusesARowThatDoesNotLineUp) {
    EXPECT_EQ(read("name,x,y\nEros,1\nToro,1,5,2\nIda,3,\n"),
              (Lines{"line 2, column 3: the row has 2 cells, but the header has 3",
                     "line 3, column 4: the row has 4 cells, but the header has 3; if the first is the row's name, "
                     "start the header with a name for it",
                     "4|Ida|3"}));
}

TEST_F(CsvReading, NamesACellThatIsNoNumber) {
    for (const std::string cell : {"", "n/a", "1.5 au", "0x10", "+-1", "1,234.5", "1 234,5", "1.2.3", "-"}) {
        EXPECT_TRUE(read("name;x\nEros;" + cell).at(0).starts_with("line 2, column 2 \"x\": \"" + cell + "\" is "))
            << cell;
    }
    EXPECT_TRUE(read("name,x\na,1e999").at(0).ends_with("is beyond the range of a double"));
    EXPECT_EQ(read("name,x\na,NaN\nb,-inf\n"), (Lines{"2|a|nan", "3|b|-inf"}));
}

TEST_F(CsvReading, ReadsThreeDecimalsOnlyWhereTheyCannotBeThousands) {
    for (const char* bytes : {"name;x\na;1,234\nb;0,5", "name;x\na;1.234\nb;0.5", "name,x\na,1.234", "name x\na 1.234",
                              "name\tx\na\t1,234\nb\t0,5"}) {
        EXPECT_EQ(read(bytes).at(0), "2|a|1.234") << bytes;
    }
    for (const char* bytes : {"name,x\na,\"1,234\"", "name\tx\na\t-12,345", "name;x\na;1.234\nb;0,5", "name;x\na;1,234",
                              "name;x\na;1.234", "name;x\na;123,456\nb;0.5", "name;x\na;1.234\nb;0,5\nc;0.5"}) {
        EXPECT_TRUE(read(bytes).at(0).ends_with("is ambiguous; give the decimal mark, as --decimal . or --decimal ,"))
            << bytes;
    }
}

TEST_F(CsvReading, ALaterMarkCastsDoubtOnAnEarlierCell) {
    std::string wholes;
    for (int k = 0; k < 1000; ++k) wholes += "a\t1\n";
    EXPECT_EQ(read("name\tx\na\t1.500\n" + wholes + "b\t0.25\nc\t2.125").back(), "1004|c|2.125");
    EXPECT_TRUE(refuses("name\tx\na\t1.500\n" + wholes + "b\t0,25", {"line 2, column 2", "ambiguous", "line 1003"}));
    EXPECT_NE(read("name\tx\n" + wholes + "b\t0,25\nc\t1.500").back().find("is ambiguous"), std::string::npos);
}

TEST_F(CsvReading, UnusedColumnsNeverTellTheMark) {
    EXPECT_EQ(read("name;x;v;w\na;1,125;1.2;1.3\nb;0,5;1.4;1.5").at(0), "2|a|1.125");
    EXPECT_EQ(read("name\tx\tv\na\t1.125\t3,4").at(0), "2|a|1.125");
    for (const char* bytes : {"name;x;v\na;1.500;0.5", "name;x;v\na;1,500;0,5", "name,x,v\na,\"1,500\",\"3,4\""}) {
        EXPECT_NE(read(bytes).at(0).find("is ambiguous"), std::string::npos) << bytes;
    }
}

TEST_F(CsvReading, AGivenMarkLetsTheOtherGroupThousands) {
    EXPECT_EQ(read("name;x\na;4.905\nb;-1.250,5\nc;4,905\nd;1.000.000", {','}),
              (Lines{"2|a|4905", "3|b|-1250.5", "4|c|4.905", "5|d|1e+06"}));
    EXPECT_EQ(read("name,x\na,4.905\nb,\"1,250.5\"", {'.'}), (Lines{"2|a|4.905", "3|b|1250.5"}));
    for (const std::string cell : {"19.62", "0.125", "1.2345", "1234.567", "1,5.000", ".125", "1.234.5"}) {
        EXPECT_NE(read("name;x\na;" + cell, {','}).at(0).find("with the decimal mark"), std::string::npos) << cell;
    }
    EXPECT_NE(read("name;x\na;1.250,5").at(0).find("--decimal"), std::string::npos);
    EXPECT_EQ(read("name,x\na,4.905\nb,0.5", {','}).at(0), "2|a|4.905");
    EXPECT_NE(read("name,x\na,4.905", {','}).at(0).find("is ambiguous"), std::string::npos);
}

TEST_F(CsvReading, ReadsWhatNumPyRAndFortranWrite) {
    for (const char* bytes : {
             "# name x\nEros 1.500000000000000000e+00\nToro -2.000000000000000000e+01\n",
             "# name,x\nEros 1.5\nToro -20\n",
             "# name x\nEros,1.5\nToro,-20\n",
             "#\tname\tx\nEros\t1.5\nToro\t-20\n",
             "  name \t x # in au\n  Eros\t\t1.5 # near\n  Toro   -20  \n",
             "name,x # in au\nEros,1.5 # near, \"bright\"\nToro,-20,#far\n",
             "name x\nEros 0.15D+01\nToro -2.d1\n",
             "\"name\" \"x\"\n\"7\" \"Eros\" 1.5\n\"3\" \"Toro\" -20\n",
             "\"name\";\"x\"\n\"a\";\"Eros\";1,5\n\"b\";\"Toro\";-20\n",
             "name\tx\n1\tEros\t1.5\n2\tToro\t-20\n",
             "# Columns: name x\nEros 1.5\nToro -20\n",
         }) {
        EXPECT_EQ(read(bytes), (Lines{"2|Eros|1.5", "3|Toro|-20"})) << bytes;
    }
    EXPECT_EQ(read("name x\n\"5\\\" \"\"disk\"\"\" 0.1250-100"), Lines{"2|5\" \"disk\"|1.25e-101"});
}

TEST_F(CsvReading, SkipsCommentsAnywhereButNoErrorValue) {
    EXPECT_EQ(read("# the name and x of each\n# name x\n# in au\nEros 1\n  # \"open\n#Ida 5\nToro 2\n#"),
              (Lines{"4|Eros|1", "7|Toro|2"}));
    EXPECT_EQ(read("# name x\nx,name\n1,Eros\n"), Lines{"3|Eros|1"});
    EXPECT_EQ(read("name,x\n#N/A,1\n#DIV/0!,2\n\"#3\",3"), (Lines{"2|#N/A|1", "3|#DIV/0!|2", "4|#3|3"}));
    std::string preamble;
    for (int k = 0; k < 500; ++k) preamble += "# a long preamble\n";
    EXPECT_EQ(read(preamble + "# name x\n" + preamble + "Eros 1"), Lines{"1002|Eros|1"});
    EXPECT_EQ(read("# name x\n"), Lines{});
    EXPECT_EQ(read("#\tname\tx\n1\tEros\t5"), Lines{"2|Eros|5"});
    EXPECT_EQ(read("name,x\n#TODO! check\n#NV,1"), Lines{"3|#NV|1"});
    EXPECT_TRUE(refuses("# name x y\n# x and name\nEros 1 2", {"lines 1 and 2 could both be the header"}));
    EXPECT_TRUE(refuses("# name (full) x\nEros 1 2", {"A header behind #", "--columns"}));
    EXPECT_TRUE(refuses("# name y\nEros 1", {"missing column \"x\"", "line 1"}));
    EXPECT_EQ(TableReader(save("# run 7\n# a b\n1 2\n")).header(), (Lines{"a", "b"}));
    EXPECT_EQ(TableReader(save("# run 7\nmass (kg)\n1\n")).header(), Lines{"mass (kg)"});
}

TEST_F(CsvReading, TakesACellTooManyForARowNameOnlyWhereItMustBe) {
    const auto firstX = [&](std::string_view bytes) {
        TableReader table(save(bytes), {"x"});
        table.next();
        return table.number(table.column("x"));
    };
    for (const char* bytes :
         {"x y\n1 7 8\n2 9 9", "x,y\nEros,7,8", "\"x\"\n\"1\" 7", "y,x\n1,7,", "\"x\" \"y\"\n\"3\" 7 \"#FF0000\"",
          "y\tx\n4\ta\t7", "\"x\",\"y\"\n\"1\",7,\n\"2\",8,", "\"x\",\"y\"\n\"7\",\"8\""})
        EXPECT_EQ(firstX(bytes), 7) << bytes;
    for (const char* bytes : {"x,y\n1,5,8\n2,5,9", "x y\n4 7 8\n9 9 9", "id x\n1 7 8\n2 9 9", "id,x,y\n\"a\",7,8,9",
                              "\"x\" \"y\"\n\"1\" 7 \n\"2\" 8 "})
        EXPECT_TRUE(throwsSaying({"but the header has"}, [&] { firstX(bytes); })) << bytes;
    for (const char* bytes : {"x,note\n1,7,\n2,8,\n", "x\tnote\n2\t7\t\n5\t8\t\n", "x colour\n2 7 #FF0000\n"})
        EXPECT_TRUE(throwsSaying({"a cell more than the header"}, [&] { firstX(bytes); })) << bytes;

    std::string wide = "\"x\" \"y\"\n";  // whose rows outlast the reader's buffer
    for (int k = 0; k < 500; ++k) wide += "\"a\" 7" + std::string(10'000, ' ') + "8\n";
    EXPECT_EQ(firstX(wide), 7);
}

TEST_F(CsvReading, TakesGivenNames) {
    for (const char* bytes : {"# bodies\nEros 1.5\n", "\nEros;1,5;\n", "\nEros, 1.5\n", "\nEros\t1.5"})
        EXPECT_EQ(read(bytes, {.columns = {"name", "x"}}), Lines{"2|Eros|1.5"}) << bytes;
    EXPECT_TRUE(throwsSaying({"without a header"}, [&] { read("name,x\nEros,1", {.columns = {"name", "x"}}); }));
    EXPECT_TRUE(throwsSaying({"missing column \"x\""}, [&] { read("Eros,1", {.columns = {"name", "y"}}); }));
}

TEST_F(CsvReading, TellsAMissingValueFromABadOne) {
    TableReader table(save("a,b,c,d,e\n,NA,null,nan,x\n"));
    ASSERT_TRUE(table.next());
    double value = 0;
    for (int k = 0; k < 4; ++k) EXPECT_EQ(table.numberIfAny(k, eagle::NumberType::Float64, &value), k == 3);
    EXPECT_THROW(table.numberIfAny(4, eagle::NumberType::Float64, &value), eagle::Error);
}

TEST_F(CsvReading, RoundsShortDecimalsAsTheCLibraryDoes) {
    std::mt19937_64 random(6);
    Lines cells(3000);
    std::string bytes = "x\n";
    for (std::string& cell : cells) {
        cell = std::to_string(random()).substr(0, 1 + random() % 17);
        bytes += cell.insert(random() % (cell.size() + 1), 1, '.').insert(0, random() % 2, '-') + '\n';
    }
    TableReader table(save(bytes));
    for (const std::string& cell : cells) {
        ASSERT_TRUE(table.next());
        ASSERT_EQ(table.number(0), std::strtod(cell.c_str(), nullptr)) << cell;
    }
}

TEST_F(CsvReading, UnpacksGzipAndRefusesItDamaged) {
    auto* const file = gzopen((folder / "packed").c_str(), "wb");
    gzputs(file, "name,x\nEros,1\n");
    ASSERT_EQ(gzclose(file), Z_OK);
    std::string packed = load("packed");
    EXPECT_EQ(read(packed), Lines{"2|Eros|1"});
    EXPECT_TRUE(refuses(packed.substr(0, packed.size() - 3), {"gzip data is cut off"}));
    packed[packed.size() - 6] ^= 1;
    EXPECT_TRUE(refuses(packed, {"gzip data is damaged"}));
}

TEST_F(CsvReading, NoticesAFileThatChangesWhileItIsRead) {
    std::string bytes = "name,x\n";
    for (int k = 0; k < 6000; ++k) bytes += std::string(1000, 'n') + ",1\n";
    TableReader table(save(bytes));
    std::filesystem::resize_file(folder / "table.csv", 5'000'000);
    const auto readOn = [&] {
        while (table.next()) table.checkRow();
    };
    EXPECT_TRUE(throwsSaying({"table.csv", "changed"}, readOn));
}

TEST_F(CsvReading, NamesAnotherFormat) { EXPECT_TRUE(refuses("\xFF\xFEn", {"UTF-16", "CSV UTF-8"})); }

TEST_F(CsvReading, PrefersTheExactNameAndRefusesATie) {
    const TableReader table(save("E,e,Full Name,OM,Om,w,w\n"));
    EXPECT_EQ(table.column("e"), 1);
    EXPECT_EQ(table.column("E"), 0);
    EXPECT_EQ(table.find("full_name"), 2);
    EXPECT_EQ(table.find("q"), std::nullopt);
    EXPECT_TRUE(throwsSaying({"columns 4 and 5", "\"om\""}, [&] { table.find("om"); }));
    EXPECT_TRUE(throwsSaying({"columns 6 and 7", "\"w\""}, [&] { table.find("w"); }));
    EXPECT_TRUE(throwsSaying({"missing column \"q\""}, [&] { table.column("q"); }));
}

TEST_F(CsvReading, SaysWhyThereIsNoTable) {
    EXPECT_EQ(read("name,x"), Lines{});
    EXPECT_TRUE(refuses("", {"table.csv", "empty"}));
    EXPECT_TRUE(refuses("\xEF\xBB\xBF\n \n", {"empty"}));
    EXPECT_TRUE(refuses("Title\nname;y\nEros;1\n", {"missing column \"x\"", "line 2 has \"name\", \"y\""}));
    EXPECT_TRUE(refuses("a,b\n", {"missing header", "\"name\", \"x\"", "UTF-8"}));
    EXPECT_TRUE(throwsSaying({"absent.csv", "No such file"}, [&] { TableReader{folder / "absent.csv"}; }));
    EXPECT_TRUE(throwsSaying({"directory"}, [&] { TableReader{folder}; }));
}

TEST_F(CsvReading, HoldsItsLimitsExactly) {
    const std::string name(TableReader::maxLineBytes - 2, 'n');
    EXPECT_TRUE(read("name,x\r\n" + name + ",1\r\nb,2") == (Lines{"2|" + name + "|1", "3|b|2"}));
    EXPECT_TRUE(refuses("name,x\n" + name + ",12\n", {"line 2", "limit of 1048576 bytes"}));
    EXPECT_TRUE(throwsSaying({"line 1", "limit"}, [] { TableReader{"/dev/zero"}; }));

    const std::string header = "name,x" + std::string(TableReader::maxColumns - 2, ',');
    EXPECT_EQ(read(header + "\na,1"), Lines{"2|a|1"});
    EXPECT_TRUE(refuses(header + ",", {"line 1", "16385 columns", "limit of 16384"}));

    std::string title;
    for (std::size_t k = 0; k < TableReader::maxTitleLines; ++k) title += "note\n";
    EXPECT_EQ(read(title + "name,x\na,1"), Lines{"102|a|1"});
    EXPECT_TRUE(refuses(title + "note\nname,x\n", {"lines 1 to 101"}));
    for (int k = 0; k < 101; ++k) title += ";;\n";
    EXPECT_EQ(read(title + "name;x\na;1"), Lines{"203|a|1"});
}

TEST_F(CsvReading, LosesNothingInAFileLargerThanItsBuffer) {
    constexpr int count = 100'000;
    const std::string name = std::string(100, 'n') + "\r\nn";
    std::string bytes = "name,x\r\n";
    for (int k = 0; k < count; ++k) bytes.append("\"").append(name).append("\",").append(std::to_string(k) + "\r\n");
    TableReader table(save(bytes));
    int k = 0;
    for (; table.next(); ++k) {
        ASSERT_EQ(table.text(0), name);
        ASSERT_EQ(table.number(1), k);
        ASSERT_EQ(table.line(), 2 + 2 * k);
    }
    EXPECT_EQ(k, count);
    EXPECT_FALSE(table.next());
}

TEST_F(CsvReading, ReadsRandomTablesInRandomForms) {
    std::mt19937 random(1);
    const auto oneOf = [&](const Lines& choices) { return choices[random() % choices.size()]; };
    for (int trial = 0; trial < 100; ++trial) {
        const std::string separator = oneOf({",", ";", "\t"});
        const std::string end = oneOf({"\n", "\r\n", "\r"});
        const std::string half = separator == "," ? ".5" : oneOf({".5", ",5"});
        const auto row = [&](const std::string& first, const std::string& second) {
            return eagle::detail::text(oneOf({"", " "}), first, separator, second, oneOf({"", "  ", separator}), end);
        };
        std::string bytes = oneOf({"", "\xEF\xBB\xBF"}) + oneOf({"", "A title"}) + end;
        bytes += row(oneOf({"name", "NAME", "\"name\""}), "x");
        Lines expected;
        for (int line = 3; line < 20; ++line) {
            const std::string name = oneOf({"Eros", "a;b", "c,d", "e\tf", "Zoë", ""});
            const std::string whole = std::to_string(random() % 1000);
            const bool blank = random() % 4 == 0;
            bytes += blank ? row("", "") : row('"' + name + '"', whole + half);
            if (!blank) expected.push_back(eagle::detail::text(line, '|', name, '|', whole, ".5"));
        }
        ASSERT_EQ(read(bytes), expected) << bytes;
    }
}

TEST_F(CsvReading, FindsTheGoodRowAfterAnyJunk) {
    constexpr std::string_view alphabet{"\"\"\",,;\t \r\n\n1.e-\xC2\xA0\0", 18};
    std::mt19937 random(2);
    for (int trial = 0; trial < 300; ++trial) {
        std::string junk(random() % 60, ' ');
        std::ranges::generate(junk, [&] { return alphabet[random() % alphabet.size()]; });
        ASSERT_TRUE(read("name,x\n" + junk + "\nlast,7\n").back().ends_with("|last|7")) << junk;
    }
}

}  // namespace
