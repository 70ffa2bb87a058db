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
    /// '.' or ','. The other mark then groups thousands. Without it, a number that could be read two ways is refused.
    std::optional<char> decimal = std::nullopt;

    /// The names for text that has no header, or for a plain .npy array.
    std::vector<std::string> columns{};
};

/// Holds one row at a time, in a fixed amount of memory. Columns count from 0 in calls and from 1 in messages.
/// A fault of the whole file is thrown by the constructor or by next(). A fault of one row is thrown when that row is
/// used, so that the caller may report it and go on.
class TableReader {
public:
    static constexpr std::size_t maxLineBytes = std::size_t{1} << 20;  ///< also of a .npy file's header and records
    static constexpr std::size_t maxColumns = 16'384;
    static constexpr std::size_t maxTitleLines = 100;

    /// The first bytes tell the format. In text, the header is the first line that names every required column, and the
    /// lines above it are a title. The path "-" is standard input.
    explicit TableReader(const std::filesystem::path& path, const std::vector<std::string>& required = {},
                         const ReadOptions& options = {});
    TableReader(TableReader&&) noexcept;
    TableReader& operator=(TableReader&&) noexcept;
    ~TableReader();

    Format format() const;
    const std::vector<std::string>& header() const;
    Field field(std::size_t column) const;

    /// How the file is being read, such as "semicolons between its cells, a decimal comma, gzip".
    std::string dialect() const;

    /// The column with exactly this name, or else with this name in another letter case or with spaces for
    /// underscores. Throws if two columns match equally well.
    std::optional<std::size_t> find(std::string_view name) const;

    /// As find, but a missing column is an error.
    std::size_t column(std::string_view name) const;

    /// Moves to the next row that is no blank line or comment, and returns false at the end.
    bool next();

    /// The line of the file on which the row starts, or in a .npy file the row's number; from 1.
    std::size_t line() const;

    /// How many blank lines next() skipped on its way to this row.
    std::size_t blankLinesAbove() const;

    /// What a user should be told of the file so far, such as that a title was left out. There is one of each kind.
    const std::vector<std::string>& notes() const;

    /// How much of the table has been read, from 0 to 1. CSV in a pipe does not tell before its end.
    std::optional<double> fractionRead() const;

    /// The cell without its quotes and padding, valid until next(). It is empty if the row ends before it.
    std::string_view text(std::size_t column) const;

    /// Throws if the row's cells do not line up with the header's.
    void checkRow() const;

    /// Checks the row, and throws unless the cell is certainly one number that a T holds. Integers are exact, and
    /// others are rounded once. NaN and infinity are numbers.
    template <eagle::detail::HasNumberType T = double> T number(std::size_t column) const {
        T value{};
        number(column, eagle::detail::numberTypeOf<T>(), &value);
        return value;
    }

    void number(std::size_t column, NumberType type, void* value) const;

    /// The same, but returns false for a missing value: an empty cell, NA or the like.
    bool numberIfAny(std::size_t column, NumberType type, void* value) const;

    /// Checks the row, and gives the bytes that TableWriter::copy takes for a column made from field(column). They are
    /// valid until next().
    std::string_view cell(std::size_t column) const;

    /// Names a cell for a message: the file, the line, the column, and its text in quotes.
    std::string describe(std::size_t column) const;

    /// Throws an error that describes the cell, and ends with the caller's complaint.
    [[noreturn]] void reject(std::size_t column, std::string_view complaint) const;

    /// Throws if the file has been changed or replaced since it was opened. next() notices a change while it reads.
    void checkUnchanged() const;

private:
    std::unique_ptr<detail::Source> source_;
};

}  // namespace eagle::io
