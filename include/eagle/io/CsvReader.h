// Reads a CSV table row by row, in the forms that people and spreadsheets save.
#pragma once

#include <eagle/core/Error.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eagle::io {

/// Holds one row at a time, in a fixed amount of memory. Columns count from 0 in calls and from 1 in messages.
/// A fault of the whole file is thrown by the constructor or by next(). A fault of one row is thrown when that row is
/// used, so that the caller may report it and go on.
class CsvReader {
public:
    static constexpr std::size_t maxLineBytes = std::size_t{1} << 20;
    static constexpr std::size_t maxColumns = 16'384;
    static constexpr std::size_t maxTitleLines = 100;

    /// The header is the first line that names every required column, and the lines above it are a title.
    /// The path "-" is standard input.
    explicit CsvReader(const std::filesystem::path& path, const std::vector<std::string>& required = {});
    CsvReader(CsvReader&&) noexcept;
    CsvReader& operator=(CsvReader&&) noexcept;
    ~CsvReader();

    const std::vector<std::string>& header() const;

    /// The column with exactly this name, or else with this name in another letter case or with spaces for
    /// underscores. Throws if two columns match equally well.
    std::optional<std::size_t> find(std::string_view name) const;

    /// As find, but a missing column is an error.
    std::size_t column(std::string_view name) const;

    /// Moves to the next row that is not blank, and returns false at the end.
    bool next();

    /// The line of the file on which the row starts, from 1.
    std::size_t line() const;

    /// The cell without its quotes and padding, valid until next(). It is empty if the row ends before it.
    std::string_view text(std::size_t column) const;

    /// Throws if the row's cells do not line up with the header's.
    void checkRow() const;

    /// Checks the row, and throws unless the cell is certainly one number. NaN and infinity are numbers.
    double number(std::size_t column) const;

    /// Throws an error that reads: file, line, column, the cell's text in quotes, then the caller's complaint.
    [[noreturn]] void reject(std::size_t column, std::string_view complaint) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace eagle::io
