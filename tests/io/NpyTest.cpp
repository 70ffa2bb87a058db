// Typed cells, and .npy files whose bytes are spelled out from the format's specification.
#include <eagle/io.h>
#include <support/Throws.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "support/Scratch.h"

namespace {

using namespace std::string_literals;
using eagle::NumberType;
using eagle::io::Field;
using eagle::io::TableReader;
using eagle::io::TableWriter;
using support::throwsSaying;

std::string npy(const std::string& descr, const std::string& shape, const std::string& data, char version = 1) {
    const std::string header = "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
    std::string file = "\x93NUMPY"s + version + '\0';
    for (int k = 0; k < (version == 1 ? 2 : 4); ++k) file += static_cast<char>(header.size() >> (8 * k));
    return file + header + data;
}

class Tables : public support::ScratchTest {
protected:
    // The table passed through to a file of this name.
    std::string converted(std::string_view bytes, const char* name = "out.csv") const {
        TableReader in(save(bytes, "in"));
        std::vector<Field> fields(in.header().size());
        for (std::size_t k = 0; k < fields.size(); ++k) fields[k] = in.field(k);
        TableWriter out(folder / name, fields, std::nullopt);
        while (in.next()) {
            for (std::size_t k = 0; k < fields.size(); ++k) out.copy(in.cell(k));
            out.endRow();
        }
        out.commit();
        return load(name);
    }

    TableReader firstRow(std::string_view bytes) const {
        TableReader table(save(bytes));
        table.next();
        return table;
    }

    template <class T> T cell(const std::string& text) const { return firstRow("x;y\n" + text + ";0").number<T>(0); }

    template <class T> testing::AssertionResult refusesCell(const std::string& text, std::string_view why) const {
        return throwsSaying({"line 2, column 1 \"x\"", why}, [&] { cell<T>(text); });
    }
};

TEST_F(Tables, IntegersAreExact) {
    EXPECT_EQ(cell<std::int64_t>("9007199254740993"), (std::int64_t{1} << 53) + 1);
    EXPECT_EQ(cell<std::int64_t>("-9223372036854775808.0"), INT64_MIN);
    EXPECT_EQ(cell<std::uint64_t>("1.8446744073709551615e19"), UINT64_MAX);
    for (const char* text : {"30", "+30", "030", "30.0", "30,00", "3E+01", "300e-1", ".3e2", "30."}) {
        EXPECT_EQ(cell<std::int8_t>(text), 30) << text;
    }
    EXPECT_EQ(cell<unsigned>("-0.0"), 0);
    for (const char* text : {"3.5", "3.00000000000000000000001", "1e-1", "nan", "inf"}) {
        EXPECT_TRUE(refusesCell<int>(text, "is not a whole number"));
    }
    EXPECT_TRUE(refusesCell<std::int8_t>("128", "int8, -128 to 127"));
    EXPECT_TRUE(refusesCell<std::uint16_t>("-1", "uint16, 0 to 65535"));
    EXPECT_TRUE(refusesCell<std::uint64_t>("18446744073709551616", "beyond the range"));
    EXPECT_TRUE(refusesCell<int>("1e999", "beyond the range"));
    EXPECT_TRUE(refusesCell<int>("true", "is not a number"));
}

TEST_F(Tables, FloatsAreRoundedOnce) {
    // Just above halfway from 1 to the next float; the nearest double is halfway, and would round down.
    EXPECT_EQ(cell<float>("1.00000005960464477539062500001"), 1 + 0x1p-23F);
    EXPECT_EQ(cell<float>("1e-60"), 0);
    EXPECT_TRUE(refusesCell<float>("1e39", "beyond the range of a float"));
}

TEST_F(Tables, BoolsAreReadAsTyped) {
    for (const char* text : {"1", "1.0", "TRUE", "true", "Yes", "y", "T"}) EXPECT_TRUE(cell<bool>(text)) << text;
    for (const char* text : {"0", "0,0", "FALSE", "False", "no", "N", "f"}) EXPECT_FALSE(cell<bool>(text)) << text;
    for (const char* text : {"2", "-1", "maybe"}) EXPECT_TRUE(refusesCell<bool>(text, "is not true, false, 1 or 0"));
}

TEST_F(Tables, CellsPassThroughAsTheyWereTyped) {
    const std::string clean = "id,x,note\n007,1.50,\"a,b\"\n123456789012345678901,-0.25,-inf\n";
    EXPECT_EQ(converted(clean), clean);
    EXPECT_EQ(converted("id;x;note;;\r\n007;1,50;a,b;;\r\n123456789012345678901;-0,25;-inf;;\r\n"),
              "id,x,note\n007,\"1,50\",\"a,b\"\n123456789012345678901,\"-0,25\",-inf\n");
    EXPECT_EQ(converted("x,pair\n0.5,\"1,2\"\n1.5,=A1\n"), "x,pair\n0.5,\"1,2\"\n1.5,'=A1\n");
    EXPECT_EQ(converted(",x,\n0,1,note\n"), ",x,\n0,1,note\n");
}

TEST_F(Tables, ReadsEveryLayoutOfNpy) {
    const std::string descr =
        R"([('on', '|b1'), ('', '|V3'), (('title', 'n'), '>i4'), ('x', '<f4', (2,)), ('s', '|S3'), ("it's\t", '>U2')])";
    const std::string record = "\2pad\xFF\xFF\xFF\xFE\0\0\xC0\x3F\0\0\0\xC0q\0\0\0\0\0\xEB\0\1\xF6\0"s;
    for (const char version : {1, 2, 3}) {
        EXPECT_EQ(converted(npy(descr, "(1,)", record, version)), "on,n,x0,x1,s,\"it's\t\"\n1,-2,1.5,-2,q,ë😀\n");
    }
    EXPECT_EQ(converted(npy("[('\xEB', '|u1')]", "()", "\7")), "ë\n7\n");
    EXPECT_EQ(converted(npy("[('ë', '|u1')]", "(0,)", "", 3)), "ë\n");
    EXPECT_EQ(converted(npy("'|i1'", "(2L, 2L)", "\1\2\3\xFC")), "0,1\n1,2\n3,-4\n");
}

TEST_F(Tables, ConvertsNpyNumbersWithoutSilentLoss) {
    const TableReader table =
        firstRow(npy("[('n', '<i2'), ('x', '<f4'), ('s', '|S1')]", "(1,)", "\x2C\1\0\0\xC0\x3F"s + '7'));
    EXPECT_EQ(table.number(0), 300);
    EXPECT_EQ(table.number(1), 1.5);
    EXPECT_TRUE(throwsSaying({"row 1, column 1 \"n\": \"300\"", "uint8"}, [&] { table.number<std::uint8_t>(0); }));
    EXPECT_TRUE(throwsSaying({"\"1.5\" is not a whole number"}, [&] { table.number<int>(1); }));
    EXPECT_TRUE(throwsSaying({"is text"}, [&] { table.number(2); }));
}

TEST_F(Tables, SaysWhyAnNpyFileIsNoTable) {
    const std::string x = "[('x', '<i2')]";
    for (const auto& each : std::vector<std::pair<std::string, const char*>>{
             {npy("[('x', '|O')]", "(1,)", "\x80"), "pickled"},
             {npy(x, "(3,)", "aabbc"), "cut off after 2 of its 3 rows"},
             {npy(x, "(18446744073709551615,)", "aa"), "cut off after 1"},
             {npy(x, "(99999999999999999999999,)", ""), "no size"},
             {npy(x, "(-1,)", ""), "malformed"},
             {npy(x, "(1,)", "aab"), "more bytes follow"},
             {npy(x, "(1, 1)", "aa"), "2 dimensions"},
             {npy(x, "(1,)", "aa", 4), "version 4"},
             {npy(x, "(1,)", "").substr(0, 30), "cut off in its .npy header"},
             {"\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "4294967295 bytes"},
             {npy("[('x', '<f8', (4294967296, 4294967296))]", "(1,)", ""), "limit of 1048576 bytes"},
             {npy("[('x', '|S0', (20000,))]", "(1,)", ""), "limit of 16384"},
             {npy("[('x', '|S0')]", "(99999999999,)", ""), "no columns"},
             {npy("[('x', " + x + ")]", "(0,)", ""), "fields of its own"},
             {npy(std::string(50'000, '['), "(0,)", ""), "malformed"},
             {npy("[('x', '<U1')]", "(1,)", "\0\0\x11\0"s), "not valid Unicode"},
             {npy("[('x', '<M8[s]')]", "(0,)", ""), "CSV cannot hold"},
             {"PK\3\4", ".npz"},
         }) {
        EXPECT_TRUE(throwsSaying({each.second}, [&] { converted(each.first); }));
    }
    const auto plain = save(npy("'<f8'", "(0, 1)", ""));
    EXPECT_TRUE(throwsSaying({"no field names", "--columns"}, [&] { TableReader(plain, {"x"}); }));
}

TEST_F(Tables, WritesNpyAsSpecified) {
    TableWriter out(folder / "out.npy", {{"n", NumberType::Int16}, {"x", NumberType::Float32}, {"s", std::nullopt, 2}},
                    std::nullopt);
    out.number(3.0).text("").text("ë").endRow();
    EXPECT_TRUE(throwsSaying({"row 2, column 1", "not a whole number"}, [&] { out.number(0.5); }));
    out.commit();
    std::string header =
        "{'descr': [('n', '<i2'), ('x', '<f4'), ('s', '<U2'), ], 'fortran_order': False, 'shape': (1,), }";
    header.resize(181, ' ');
    EXPECT_EQ(load("out.npy"), "\x93NUMPY\1\0\xB6\0"s + header + "\n\3\0\0\0\xC0\x7F\xEB\0\0\0\0\0\0\0"s);
}

TEST_F(Tables, NpyFieldsPassThroughAsTheyAre) {
    const std::string descr = "[('t', '>M8[s]'), ('m', '|u1', (2,2,)), ('s', '|S2'), ]";
    const std::string copy = converted(npy(descr, "(1,)", "12345678abcdef"), "out.npy");
    EXPECT_NE(copy.find(descr), std::string::npos) << copy;
    EXPECT_TRUE(copy.ends_with("\n12345678abcdef"));
}

TEST_F(Tables, TextGetsTheNpyTypeThatLosesNothing) {
    const std::string csv =
        "n,big,x,gaps,code,id,name,raw\n"
        "-1,18446744073709551615,2,,007,0.5,Zoë,\xEB\n"
        "9007199254740993,1,0.5,3,12,9007199254740993,a,ab\n";
    const std::string copy = converted(csv, "out.npy");
    EXPECT_NE(
        copy.find("[('n', '<i8'), ('big', '<u8'), ('x', '<f8'), ('gaps', '<f8'), ('code', '<U3'), ('id', '<U16'), "
                  "('name', '<U3'), ('raw', '|S2'), ]"),
        std::string::npos);
    EXPECT_EQ(converted(copy), std::string(csv).insert(csv.find(",007"), "nan"));
    EXPECT_TRUE(throwsSaying({"two columns \"a\""}, [&] { converted("a,a\n", "out.npy"); }));
    EXPECT_EQ(fileCount(), 3);
}

TEST_F(Tables, TextThatADoubleWouldChangeStaysText) {
    for (const std::string text : {"2310009E13", "12e34", "1234567890123456.78", "0.12345678901234567890123"}) {
        EXPECT_EQ(converted(converted("x\n" + text, "out.npy")), "x\n" + text + "\n");
    }
    for (const std::string text : {"0.10", "1e-01", "0.10000000000000001", "1.000000000000000056e-01"}) {
        EXPECT_EQ(converted(converted("x\n" + text, "out.npy")), "x\n0.1\n") << text;
    }
}

TEST_F(Tables, CellsThatWereTypedApartStayApart) {
    const auto isNumeric = [&](const std::string& cells) {
        return TableReader(save(converted("x\n" + cells, "out.npy"))).field(0).type.has_value();
    };
    for (const char* cells : {"1.1\n1.10", "1\n1.0", "0.5\n.5", "100\n1e+02", "1e-5\n1e-05", "1.5e3\n1.5E3", "nan\nNaN",
                              "0.0\n0.00", "1.5\n+1.5", "nan\n\"\""}) {
        EXPECT_FALSE(isNumeric(cells)) << cells;
    }
    for (const char* cells : {"1.10\n2.25\n10.00\n0.00", "1.0\n0.25\n1e-05\n-3.0", "1\n2.5\n-0\n0\nnan\ninf",
                              "1.000000000000000056e-01\n2.500000000000000000e+02", "0.30000000000000004\n0.1"}) {
        EXPECT_TRUE(isNumeric(cells)) << cells;
    }
}

TEST_F(Tables, ReadsAPlainArrayInEitherOrder) {
    constexpr std::uint32_t rows = 400'000;  // more than are gathered at once
    for (const bool isByColumn : {false, true}) {
        std::vector<std::uint32_t> cells(3 * std::size_t{rows});
        for (std::uint32_t k = 0; k < cells.size(); ++k) cells[isByColumn ? k % 3 * rows + k / 3 : k] = k;
        std::string file = npy("'<u4'", "(400000, 3)", {reinterpret_cast<const char*>(cells.data()), 4 * cells.size()});
        if (isByColumn) file.replace(file.find("False"), 5, "True ");
        TableReader table(save(file), {"b"}, {.columns = {"a", "b", "c"}});
        std::uint32_t row = 0;
        for (; table.next(); ++row) ASSERT_EQ(table.number<std::uint32_t>(row % 3), 3 * row + row % 3);
        EXPECT_EQ(row, rows);
        EXPECT_TRUE(throwsSaying({"3 columns", "names 1"}, [&] { TableReader(save(file), {}, {.columns = {"a"}}); }));
        EXPECT_TRUE(throwsSaying({"cut off"}, [&] { TableReader(save(file.substr(0, file.size() - 1))); }));
    }
}

TEST_F(Tables, RandomNumbersOfEveryTypeKeepTheirBitsThroughBothFormats) {
    constexpr int types = 11;
    constexpr int rows = 2000;
    std::mt19937_64 random(4);
    std::string descr = "[";
    std::vector<std::string> cells(std::size_t{rows} * types);
    std::vector<bool> isBigEndian;
    for (int k = 0; k < types; ++k) {
        const std::size_t bytes = eagle::detail::sizeOf(static_cast<NumberType>(k));
        isBigEndian.push_back(random() % 2 == 0);
        descr += eagle::detail::text("('c", k, "', '", isBigEndian[k] ? '>' : '<', "biiiiuuuuff"[k], bytes, "'), ");
        for (int row = 0; row < rows; ++row) {
            std::string& bits = cells[row * types + k];
            for (std::size_t b = 0; b < bytes; ++b) bits += static_cast<char>(random() % (k == 0 ? 2 : 256));
            if (k >= types - 2) bits.back() &= ~1;  // no NaN, whose payload CSV does not keep
        }
    }
    std::string data;
    for (std::size_t k = 0; k < cells.size(); ++k) {
        data += isBigEndian[k % types] ? std::string(cells[k].rbegin(), cells[k].rend()) : cells[k];
    }
    const std::string original = npy(descr + ']', eagle::detail::text('(', rows, ",)"), data);
    for (const std::string& file : {original, converted(original), converted(original, "out.npy")}) {
        TableReader table(save(file));
        for (std::size_t k = 0; k < cells.size(); ++k) {
            if (k % types == 0) {
                ASSERT_TRUE(table.next());
            }
            std::string bits = std::string(cells[k].size(), '?');
            table.number(k % types, static_cast<NumberType>(k % types), bits.data());
            ASSERT_EQ(bits, cells[k]) << "cell " << k;
        }
        EXPECT_FALSE(table.next());
    }
}

TEST_F(Tables, ADamagedNpyFileIsRefusedOrReadConsistently) {
    const std::string whole = npy("[('a', '<i2', (2,)), ('s', '|S2')]", "(2,)", "aabbccddeeff");
    for (std::size_t length = 6; length < whole.size(); ++length) {
        EXPECT_TRUE(throwsSaying({"cut off"}, [&] { converted(whole.substr(0, length)); })) << length;
    }
    constexpr std::string_view alphabet = "'\\(),[]{}:019 <>ifSUVOx";
    std::mt19937 random(5);
    int read = 0;
    for (int trial = 0; trial < 500; ++trial) {
        std::string bytes = whole;
        bytes[10 + random() % (bytes.size() - 10)] = alphabet[random() % alphabet.size()];
        std::string direct;
        try {
            direct = converted(bytes);
        } catch (const eagle::Error&) {
            continue;
        }
        ++read;
        ASSERT_EQ(converted(converted(bytes, "out.npy")), direct) << bytes;
    }
    EXPECT_GT(read, 50);
    EXPECT_LT(read, 400);
}

}  // namespace
