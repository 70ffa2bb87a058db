// Reads a table row by row: text in the forms that people and programs save, or a NumPy .npy array.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/io/Field.h>

#include <filesystem>
#include <string_view>
#include <vector>

namespace eagle::io {
namespace detail {
class Source;
}

/// What a file may not tell of itself. Messages call these --decimal and --columns, as the eagle command does.
struct ReadOptions {
    /// The decimal mark, '.' or ','. The other mark then groups thousands, as in 1.250,50, and any other use of it is
    /// refused. But in a comma-separated file a point never groups thousands, so there ',' only decides where the file
    /// shows neither mark.
    ///
    /// Without it, numbers such as 0,25 and 19.62 show the mark. Only the columns that are read as numbers count: their
    /// first 1,000 rows, and every row read since. Numbers such as 1.234 and 1,234 are then decimals if they have the
    /// one mark that the file shows, and are refused if they have the other or the file shows both. If it shows
    /// neither, 1,234 is refused, and so is 1.234 between semicolons.
    std::optional<char> decimal = std::nullopt;

    /// The names for text that has no header, or for a plain .npy array.
    std::vector<std::string> columns{};
};

/// Reads a table one row at a time, in a fixed amount of memory. Columns count from 0 in calls and from 1 in messages.
/// Every error is an Error that names the file. A fault of the whole file is thrown by the constructor or by next(). A
/// fault of one row is thrown when that row is used, so that the caller may report it and go on.
///
/// Text is UTF-8, with or without a byte-order mark, and its lines end in LF, CRLF or CR.
///
/// - The separator is a comma, a semicolon, a tab or any run of blanks: whichever splits the header into the required
///   columns. Separators at the end of a line are ignored.
/// - Any cell may be quoted, and may then hold separators, line breaks and doubled quotes. Among blanks, a backslash
///   escapes a quote too. Spaces, tabs and no-break spaces are dropped around a cell, inside or outside its quotes.
/// - Blank lines may be anywhere, also as bare separators. In a table of one column, `""` is an empty cell.
/// - A line that starts with `#` is a comment, and so is a `#` after a row's last number. Put a first cell such as `#3`
///   in quotes. `#N/A` and `#DIV/0!` are cells.
/// - Row names, as R writes them without a heading, become a first column without a name. Each of the first 1,000 rows
///   must have that one cell too many. Also, the header and the names must be quoted; or the required columns must have
///   their numbers only one cell further on; or the first cells must count the rows from 1, under a required column's
///   heading, with a separator other than a comma. Otherwise the file is refused, and a name at the start of the header
///   mends it. So is a file whose rows, but not its header, all end in a separator, if they could as well be numbered
///   rows with an empty last column.
///
/// A .npy file has format version 1, 2 or 3.
///
/// - A structured array has one dimension, and its records may be packed, aligned or padded. Its fields may have
///   titles, and hold bool, integers, float32 or float64 in either byte order, or text of type U or S. Other types,
///   such as dates, complex numbers and float16, can only be copied to another .npy file.
/// - A sub-array x gives the columns x0, x1 and so on, counted in C order.
/// - A plain array has one or two dimensions. ReadOptions::columns names its columns, which are otherwise 0, 1 and so
///   on. One in Fortran order is first copied to $TMPDIR.
/// - Pickled objects, nested fields, .npz archives, a file that is cut off and one with bytes after its array are
///   refused.
class TableReader {
public:
    /// The longest line, row that spans lines, .npy header or .npy record.
    static constexpr std::size_t maxLineBytes = std::size_t{1} << 20;

    /// The most columns that a table may have, read or written.
    static constexpr std::size_t maxColumns = 16'384;

    /// The most lines above the header, without blank lines and comments.
    static constexpr std::size_t maxTitleLines = 100;

    /// Opens a table, whose first bytes tell its format and whether gzip packed it. The path "-" is standard input.
    ///
    /// In text, the header is the first line that names every required column, or else a comment that does, right above
    /// the rows. The lines above it are a title, unless they hold numbers and could be rows; a lone year above several
    /// columns is a title.
    ///
    /// Throws for an unreadable or empty file, a missing column, rows of data above the header, or a line beyond a
    /// limit. UTF-16, workbooks and other compressed files are refused by name.
    explicit TableReader(const std::filesystem::path& path, const std::vector<std::string>& required = {},
                         const ReadOptions& options = {});

    /// A reader can be moved, but not copied.
    TableReader(TableReader&&) noexcept;
    /// Takes over the other's file.
    TableReader& operator=(TableReader&&) noexcept;
    ~TableReader();

    /// Whether the file is text or .npy.
    Format format() const;

    /// The names of the columns, in order.
    const std::vector<std::string>& header() const;

    /// A column's name and, in a .npy file, its type. A TableWriter takes it to copy that column.
    Field field(std::size_t column) const;

    /// How the file is being read, such as "semicolons between its cells, a decimal comma, gzip".
    std::string dialect() const;

    /// The column with exactly this name, or else with this name in another letter case or with spaces for
    /// underscores. Throws if two columns match equally well.
    std::optional<std::size_t> find(std::string_view name) const;

    /// As find, but a missing column is an error.
    std::size_t column(std::string_view name) const;

    /// Moves to the next row that is no blank line or comment, and returns false at the end. Throws for a line beyond a
    /// limit, an earlier cell whose decimal mark this row puts in doubt, damaged gzip data, or a file that is written
    /// to meanwhile.
    bool next();

    /// The line of the file on which the row starts, or in a .npy file the row's number; from 1.
    std::size_t line() const;

    /// How many blank lines next() skipped on its way to this row.
    std::size_t blankLinesAbove() const;

    /// What is legal in the file so far but may be unmeant: a title that was left out, a comment that looks like a row,
    /// or a quoted cell whose second line does, as ditto marks make. There is at most one note of each kind.
    const std::vector<std::string>& notes() const;

    /// How much of the table has been read, from 0 to 1. CSV in a pipe does not tell before its end.
    std::optional<double> fractionRead() const;

    /// The cell without its quotes and padding, valid until next(). It is empty if the row ends before it. A bad row
    /// never makes it throw, so that the row can still be named.
    std::string_view text(std::size_t column) const;

    /// Throws if the row has too few or too many cells, or a quote that is not closed.
    void checkRow() const;

    /// Checks the row, and throws unless the cell is certainly one number that a T holds. A number in a .npy file is
    /// converted by the same rules as text.
    ///
    /// - A float or a double is rounded once, and a finite value beyond its range is refused. Text may have a sign,
    ///   nan, inf, and an exponent as in 1.5e3, 1.5D3 or Fortran's 0.1234-100.
    /// - An integer is read exactly from any spelling of a whole number, such as 3, 3.0 or 3e2.
    /// - A bool is 1 or 0, or in any letter case true, false, yes, no, on, off, t, f, y, n, .true. or .false.
    template <eagle::detail::HasNumberType T = double> T number(std::size_t column) const {
        T value{};
        number(column, eagle::detail::numberTypeOf<T>(), &value);
        return value;
    }

    /// The same for a type that is known only at run time. It stores the number at `value`.
    void number(std::size_t column, NumberType type, void* value) const;

    /// The same, but returns false for a missing value: an empty cell, or in any letter case "NA", "N/A", "n.a.",
    /// "#N/A", "<NA>", "null", "none", "nil" or "missing". NaN is a number.
    bool numberIfAny(std::size_t column, NumberType type, void* value) const;

    /// Checks the row, and gives the bytes that TableWriter::copy takes for a column made from field(column). They are
    /// valid until next().
    std::string_view cell(std::size_t column) const;

    /// Names a cell for a message: the file, the line, the column, and its text in quotes.
    std::string describe(std::size_t column) const;

    /// Throws an error that describes the cell, and ends with the caller's complaint.
    [[noreturn]] void reject(std::size_t column, std::string_view complaint) const;

    /// Throws if the file has been changed or replaced since it was opened, going by its size and time. next() notices
    /// a change while it reads.
    void checkUnchanged() const;

private:
    std::unique_ptr<detail::Source> source_;
};

}  // namespace eagle::io
