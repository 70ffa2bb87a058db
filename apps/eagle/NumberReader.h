// Takes the numbers from the rows of an input or a lookup table, and leaves out a spreadsheet's totals.
//
// A row with a total's label but other numbers is a sample, with a note. If it is the last row and the only one so
// labelled, it is invalid.
//
// A lookup table in text needs a header, unless its first line is all fractions, as numpy.savetxt writes it. A header
// cannot look like a value or a missing one. A missing value is refused, and so is a blank line above a row, which
// would shift the rest.
#pragma once

#include <eagle/ensemble/detail/Message.h>
#include <eagle/io.h>

#include "Roles.h"
#include "Words.h"

namespace eagle::command {

/// A row that is labelled Total may also be a sample of that name. It is a total if each of its numbers is the sum of
/// its column, since the last total or since the top.
class NumberReader {
public:
    /// A column whose numbers are read.
    struct Reading {
        std::size_t column;
        NumberType type;
        std::size_t variable;  ///< the caller's number for it
        std::size_t size = detail::sizeOf(type);
        double sum = 0;      ///< since the last total
        double earlier = 0;  ///< the sum before it
    };

    NumberReader(io::TableReader& table, std::vector<Reading> wanted);

    std::vector<Reading> readings;

    /// Moves to the next row that is no total.
    bool next();

    /// Stores a value in its type, and returns it as a double too, unless it is missing.
    std::optional<double> read(Reading& reading, void* value) {
        if (!table_.numberIfAny(reading.column, reading.type, value)) return std::nullopt;
        const bool isDouble = reading.type == NumberType::Float64;
        const auto number =
            isDouble ? *static_cast<double*>(value) : static_cast<double>(detail::widen(reading.type, value));
        if (!std::isnan(number)) reading.sum += number;
        return number;
    }

    /// Ends the reading of a row. If it is the last, and the only one that is labelled as a total, it may be one that
    /// is out of date; then this names its label.
    std::optional<std::string> endRow() { return label_ ? doubtOfLabel() : std::nullopt; }

private:
    bool isTotal();
    std::optional<std::string> doubtOfLabel();

    io::TableReader& table_;
    std::vector<std::size_t> labelColumns_;  // those that may have a total's label
    std::optional<std::size_t> label_;       // this row's column that has one
    bool hasNamesake_ = false;               // whether a sample has had such a label
    std::optional<bool> peeked_;             // what next() has found ahead of time
    std::size_t noted_ = 0;                  // of the table's notes
    std::uint64_t samples_ = 0;
    std::uint64_t totals_ = 0;
};

/// The values in the file that --table names, one component after another.
detail::Block readLookup(const Column& column, const std::string& path, std::optional<char> decimal);

}  // namespace eagle::command
