// Writes a comma-separated table or a NumPy structured array, which appears whole or not at all.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/io/Field.h>

#include <filesystem>
#include <string_view>
#include <vector>

namespace eagle::io {
namespace detail {
class Sink;
}

/// Nothing at the path changes until commit(), so it may be a file that is still being read. A writer that is
/// destroyed first leaves no trace. Standard output (the path "-"), a pipe or a device gets CSV rows as they come.
class TableWriter {
public:
    /// Without a format, a path that ends in .npy gets that, and any other gets CSV. Throws at once if the path cannot
    /// be written.
    TableWriter(const std::filesystem::path& path, const std::vector<Field>& fields, std::optional<Format> format);

    /// The same for columns that have only names.
    TableWriter(const std::filesystem::path& path, const std::vector<std::string>& header);

    TableWriter(TableWriter&&) noexcept;
    TableWriter& operator=(TableWriter&&) noexcept;
    ~TableWriter();

    /// Adds a cell of text; in CSV, behind an apostrophe if a spreadsheet would take it for a formula.
    TableWriter& text(std::string_view value);

    /// Adds a number; in CSV, as the shortest decimal that reads back as the same value of its type.
    template <eagle::detail::HasNumberType T> TableWriter& number(T value) {
        return number(eagle::detail::numberTypeOf<T>(), &value);
    }

    TableWriter& number(NumberType type, const void* value);

    /// Adds what TableReader::cell gave.
    TableWriter& copy(std::string_view cell);

    /// Throws unless the row has a cell for each column.
    void endRow();

    /// Does all of commit() that takes time or space.
    void finish();

    /// Puts the finished table at its path. Nothing can be added afterwards.
    void commit();

    /// Commits several tables, so that they appear together: all are finished, then renamed, and then synced.
    static void commitTogether(const std::vector<TableWriter*>& tables);

private:
    std::unique_ptr<detail::Sink> sink_;
};

}  // namespace eagle::io
