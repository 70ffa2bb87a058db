// What a TableWriter needs of a format, and the block in which rows gather.
#pragma once

#include <eagle/core/detail/Excerpt.h>
#include <eagle/io/TableReader.h>

#include "Dtype.h"
#include "Output.h"

namespace eagle::io::detail {

using eagle::detail::excerpt;

class Sink : eagle::detail::Pinned {
public:
    Sink(const std::filesystem::path& path, std::vector<Field> columns) : output(path), fields(std::move(columns)) {
        if (fields.empty()) output.fail("a table needs at least one column");
        if (fields.size() > TableReader::maxColumns)
            output.fail("it would have ", fields.size(), " columns, more than the limit of ", TableReader::maxColumns);
    }
    virtual ~Sink() = default;

    // Each adds the cell of one column, in order.
    virtual void text(std::size_t column, std::string_view value) = 0;
    virtual void number(std::size_t column, NumberType type, const void* value) = 0;

    /// For a field that has an origin, and a cell of its size.
    virtual void copy(std::size_t column, std::string_view cell) {
        const Dtype& origin = *fields[column].origin;
        if (origin.type) {
            char value[sizeof(double)];
            origin.load(cell, value);
            number(column, *origin.type, value);
        } else {
            const std::optional<std::string> decoded = origin.text(cell);
            if (!decoded) reject(column, "it is not valid Unicode");
            text(column, *decoded);
        }
    }

    virtual void endRow() = 0;
    virtual void finish() = 0;

    template <class... Parts> [[noreturn]] void reject(std::size_t column, const Parts&... cause) const {
        output.fail("row ", rows + 1, ", column ", column + 1, ' ', excerpt(fields[column].name), ": ", cause...);
    }

    [[noreturn]] void failForWidth(std::size_t count) const {
        output.fail("a row has ", count, " cells, but the header has ", fields.size());
    }

    Output output;
    std::vector<Field> fields;
    std::size_t cells = 0;  ///< of the row so far
    std::uint64_t rows = 0;
};

class Block {
public:
    /// Where up to so many bytes may be written, before grow() says how many were.
    char* room(std::size_t bytes) {
        if (size_ + bytes > bytes_.size()) bytes_.resize(2 * (size_ + bytes));
        return bytes_.data() + size_;
    }

    void grow(std::size_t bytes) { size_ += bytes; }

    void append(std::string_view bytes) { grow(bytes.copy(room(bytes.size()), bytes.size())); }

    bool isFull() const { return size_ >= std::size_t{1} << 16; }

    /// Empties it. The bytes are valid until the next is added.
    std::string_view take() { return {bytes_.data(), std::exchange(size_, 0)}; }

private:
    std::string bytes_;
    std::size_t size_ = 0;
};

}  // namespace eagle::io::detail
