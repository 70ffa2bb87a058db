// Takes the numbers from a table's rows, and leaves out a spreadsheet's totals.
#pragma once

#include <eagle/io.h>

#include "Words.h"

namespace eagle::command {

/// A row that is labelled Total may also be a sample of that name. It is a total if each of its numbers is the sum of
/// its column, since the last total or since the top.
class Intake {
public:
    explicit Intake(io::TableReader& reader) : table(reader), isNumeric_(reader.header().size()) {}

    io::TableReader& table;

    /// Announces a column whose numbers will be read, and returns its number for read().
    std::size_t use(std::size_t column, NumberType type) {
        readings_.push_back({column, type});
        isNumeric_[column] = true;
        return readings_.size() - 1;
    }

    /// Moves to the next row that is no total.
    bool next() {
        if (peeked_) return *std::exchange(peeked_, std::nullopt);
        bool hasRow = table.next();
        for (; hasRow && findLabel() && addsUp(); hasRow = table.next()) {
            noteSparingly(totals_, table.describe(*label_), " is a total of the rows above, and is left out");
            for (Reading& reading : readings_) reading.earlier += std::exchange(reading.sum, 0);
        }
        while (noted_ < table.notes().size()) note(table.notes()[noted_++]);
        return hasRow;
    }

    /// Returns false if the value is missing.
    bool read(std::size_t k, void* value) {
        Reading& reading = readings_[k];
        if (!table.numberIfAny(reading.column, reading.type, value)) return false;
        const bool isDouble = reading.type == NumberType::Float64;
        reading.sum +=
            isDouble ? *static_cast<double*>(value) : static_cast<double>(detail::widen(reading.type, value));
        return true;
    }

    /// Ends the reading of a row. If it is the last, and the only one that is labelled as a total, it may be one that
    /// is out of date; then this names its label.
    std::optional<std::string> endRow() {
        if (!label_ || std::exchange(hasNamesake_, true)) return std::nullopt;
        const std::string label = table.describe(*label_) + " labels a row that is not the sum of those above";
        peeked_ = next();
        if (!*peeked_) return label;
        note(label, ", so it is a sample");
        return std::nullopt;
    }

    template <class... Parts> void noteInvalid(const Parts&... cause) { noteSparingly(invalids_, cause...); }

private:
    struct Reading {
        std::size_t column;
        NumberType type;
        double sum = 0;      // since the last total
        double earlier = 0;  // the sum before it
    };

    template <class... Parts> static void noteSparingly(std::uint64_t& count, const Parts&... parts) {
        constexpr std::uint64_t most = 10;
        if (++count <= most) note(parts..., count == most ? ". Further rows of this kind are not named" : "");
    }

    bool findLabel() {
        label_.reset();
        for (std::size_t column = 0; isText_ && !label_ && column < isNumeric_.size(); ++column) {
            if ((column == 0 || !isNumeric_[column]) && io::labelsTotal(table.text(column))) label_ = column;
        }
        return label_.has_value();
    }

    /// A sheet shows its sums rounded, and may leave some out.
    bool addsUp() const {
        constexpr double tolerance = 1e-3;
        return std::ranges::all_of(readings_, [&](const Reading& reading) {
            double value = 0;
            try {
                value = table.number(reading.column);
            } catch (const Error&) {
                return !hasNamesake_;
            }
            const auto isNear = [&](double sum) { return std::abs(value - sum) <= tolerance * std::abs(sum); };
            return isNear(reading.sum) || isNear(reading.sum + reading.earlier);
        });
    }

    bool isText_ = table.format() == io::Format::Csv;
    std::vector<bool> isNumeric_;
    std::vector<Reading> readings_;
    std::optional<std::size_t> label_;  // this row's column that has one
    bool hasNamesake_ = false;          // whether a sample has had such a label
    std::optional<bool> peeked_;        // what next() has found ahead of time
    std::size_t noted_ = 0;             // of the table's notes
    std::uint64_t totals_ = 0;
    std::uint64_t invalids_ = 0;
};

}  // namespace eagle::command
