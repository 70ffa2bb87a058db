// What a TableReader needs of a format.
#pragma once

#include "Header.h"

namespace eagle::io::detail {

class Source : eagle::detail::Pinned {
public:
    Source(Input opened, Format ownFormat) : input(std::move(opened)), format(ownFormat) {}
    virtual ~Source() = default;

    // Each as TableReader has it.
    virtual Field field(std::size_t column) const = 0;
    virtual std::string dialect() const = 0;
    virtual bool next() = 0;
    virtual std::optional<double> fractionRead() const = 0;
    virtual std::string_view text(std::size_t column) = 0;
    virtual void checkRow() const {}
    virtual bool number(std::size_t column, NumberType type, void* value) = 0;  // as numberIfAny
    virtual std::string_view cell(std::size_t column) = 0;

    /// Names a cell of this row, and quotes it.
    std::string describe(std::size_t column) {
        const std::string name = column < header.names.size() ? excerpt(header.names[column]) : "";
        return eagle::detail::text(format == Format::Csv ? "line " : "row ", line, ", column ", column + 1,
                                   name.empty() ? "" : " ", name, ": ", excerpt(text(column)));
    }

    [[noreturn]] void reject(std::size_t column, std::string_view complaint) {
        input.fail(describe(column), ' ', complaint);
    }

    Input input;
    Format format;
    Header header;
    std::size_t line = 0;
    std::size_t blankLines = 0;
    std::vector<std::string> notes;
};

}  // namespace eagle::io::detail
