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

/// Writes a table one cell at a time. Nothing at the path changes until commit(), so it may be a file that is still
/// being read. A replaced file keeps its permissions, and symbolic links are followed. A writer that is destroyed first
/// leaves no trace, but on a file system without unnamed files, such as NFS, a killed process leaves its draft as
/// `.eagle-*.part`. Standard output (the path "-"), a pipe or a device gets CSV rows as they come.
///
/// CSV has commas and LF, and quotes only where they are needed. A .npy array is packed and one-dimensional. While a
/// column's type is still open, or if the path is a pipe, its rows wait in a scratch file: beside the output, or for a
/// pipe in $TMPDIR.
///
/// A call throws an Error if the disk is full, the row has no room for another cell, or a cell does not fit its .npy
/// column.
class TableWriter {
public:
    /// Without a format, a path that ends in .npy gets that, and any other gets CSV. Throws at once if the path cannot
    /// be written, or if CSV cannot hold a column that came from a .npy file. In a .npy file the names must differ, and
    /// an empty one becomes f0, f1 and so on by its position.
    TableWriter(const std::filesystem::path& path, const std::vector<Field>& fields, std::optional<Format> format);

    /// The same for columns that have only names.
    TableWriter(const std::filesystem::path& path, const std::vector<std::string>& header);

    /// A writer can be moved, but not copied.
    TableWriter(TableWriter&&) noexcept;
    /// Drops its own unfinished table, and takes over the other's.
    TableWriter& operator=(TableWriter&&) noexcept;
    ~TableWriter();

    /// Adds a cell of text. In CSV, text that starts with =, +, - or @ gets an apostrophe in front, so that a
    /// spreadsheet does not run it as a formula. A number, such as -1.5, -1,5 or -Inf, is left alone.
    TableWriter& text(std::string_view value);

    /// Adds a number; in CSV, as the shortest decimal that reads back as the same value of its type.
    template <eagle::detail::HasNumberType T> TableWriter& number(T value) {
        return number(eagle::detail::numberTypeOf<T>(), &value);
    }

    /// The same for a type that is known only at run time.
    TableWriter& number(NumberType type, const void* value);

    /// Adds what TableReader::cell gave. A cell from a text table is added as by text().
    TableWriter& copy(std::string_view cell);

    /// Ends a row, and throws unless it has a cell for each column.
    void endRow();

    /// Does all of commit() that takes time or space. Throws if the last row was not ended.
    void finish();

    /// Puts the finished table at its path. Nothing can be added afterwards.
    void commit();

    /// Commits several tables, so that they appear together: all are finished, then renamed, and then synced.
    static void commitTogether(const std::vector<TableWriter*>& tables);

private:
    std::unique_ptr<detail::Sink> sink_;
};

}  // namespace eagle::io
