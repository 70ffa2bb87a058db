// Writes a comma-separated table that appears whole or not at all.
#pragma once

#include <eagle/core/Error.h>

#include <charconv>
#include <concepts>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace eagle::io {

/// Nothing at the path changes until commit(), so it may be a file that is still being read. A writer that is
/// destroyed first leaves no trace. Standard output (the path "-"), a pipe or a device gets the rows as they come.
class CsvWriter {
public:
    /// Throws at once if the path cannot be written.
    CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& header);
    CsvWriter(CsvWriter&&) noexcept;
    CsvWriter& operator=(CsvWriter&&) noexcept;
    ~CsvWriter();

    /// Adds a cell of text, behind an apostrophe if a spreadsheet would take it for a formula.
    CsvWriter& text(std::string_view value);

    /// Adds the shortest decimal that reads back as the same value of its type.
    template <class T>
        requires std::integral<T> || std::floating_point<T>
    CsvWriter& number(T value) {
        char digits[48];
        const char* end = std::to_chars(digits, digits + sizeof digits, +value).ptr;
        return cell(std::string_view(digits, end - digits));
    }

    /// Throws unless the row has a cell for each column.
    void endRow();

    /// Puts the finished table at its path. Nothing can be added afterwards.
    void commit();

private:
    CsvWriter& cell(std::string_view bytes);

    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace eagle::io
