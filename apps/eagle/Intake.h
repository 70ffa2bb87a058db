// Takes the numbers from a table's rows, and leaves out a spreadsheet's totals.
#pragma once

#include <eagle/io.h>

#include "Words.h"

namespace eagle::command {

/// A row that is labelled Total may also be a sample of that name. It is a total if each of its numbers is the sum of
/// its column, since the last total or since the top.
class Intake {
public:
    /// Only text can come from a spreadsheet, or an output that was made of it.
    explicit Intake(io::TableReader& reader)
        : table(reader),
          mayHaveTotals_(table.format() == io::Format::Csv || std::ranges::count(table.header(), "status") > 0),
          isNumeric_(table.header().size()) {}

    io::TableReader& table;

    /// Announces a column whose numbers will be read, and returns its number for read().
    std::size_t use(std::size_t column, NumberType type) {
        readings_.push_back({column, type});
        isNumeric_[column] = true;
        return readings_.size() - 1;
    }

    /// Moves to the next row that is no total.
    bool next() {
        if (const std::optional<bool> peeked = std::exchange(peeked_, std::nullopt)) return *peeked;
        bool hasRow = table.next();
        for (; hasRow && findLabel() && addsUp(); hasRow = table.next()) {
            noteSparingly(totals_, [&] { return table.describe(*label_) + " is a total, and is left out"; });
            for (Reading& reading : readings_) reading.earlier += std::exchange(reading.sum, 0);
        }
        while (noted_ < table.notes().size()) note(table.notes()[noted_++]);
        samples_ += hasRow ? 1 : 0;
        return hasRow;
    }

    /// Stores a value in its type, and returns it as a double too, unless it is missing.
    std::optional<double> read(std::size_t k, void* value) {
        Reading& reading = readings_[k];
        if (!table.numberIfAny(reading.column, reading.type, value)) return std::nullopt;
        const bool isDouble = reading.type == NumberType::Float64;
        const auto number =
            isDouble ? *static_cast<double*>(value) : static_cast<double>(detail::widen(reading.type, value));
        if (!std::isnan(number)) reading.sum += number;
        return number;
    }

    /// Ends the reading of a row. If it is the last, and the only one that is labelled as a total, it may be one that
    /// is out of date; then this names its label.
    std::optional<std::string> endRow() {
        if (!label_ || std::exchange(hasNamesake_, true)) return std::nullopt;
        std::string label = table.describe(*label_) + " labels a row that is no sum of those above";
        peeked_ = next();
        if (!*peeked_) return label;
        note(label, ", so it is a sample");
        return std::nullopt;
    }

private:
    struct Reading {
        std::size_t column;
        NumberType type;
        double sum = 0;      // since the last total
        double earlier = 0;  // the sum before it
    };

    bool findLabel() {
        label_.reset();
        for (std::size_t column = 0; mayHaveTotals_ && !label_ && column < isNumeric_.size(); ++column) {
            if ((column == 0 || !isNumeric_[column]) && io::labelsTotal(table.text(column))) label_ = column;
        }
        return label_.has_value();
    }

    /// A sheet shows its sums rounded, and may leave some out. To repeat the only row above is no sign of a sum.
    bool addsUp() const {
        constexpr double tolerance = 1e-3;
        if (samples_ < 2) return false;
        return std::ranges::all_of(readings_, [&](const Reading& reading) {
            if (reading.column == label_ || io::detail::isMissing(table.text(reading.column)))
                return !hasNamesake_ || totals_ > 0;
            const double value = numberAt(reading.column);
            const auto isNear = [&](double sum) { return std::abs(value - sum) <= tolerance * std::abs(sum); };
            return isNear(reading.sum) || isNear(reading.sum + reading.earlier);
        });
    }

    /// NaN for a cell whose fault will be told if the row is a sample.
    double numberAt(std::size_t column) const {
        try {
            return table.number(column);
        } catch (const Error&) {
            return NAN;
        }
    }

    bool mayHaveTotals_;
    std::vector<bool> isNumeric_;
    std::vector<Reading> readings_;
    std::optional<std::size_t> label_;  // this row's column that has one
    bool hasNamesake_ = false;          // whether a sample has had such a label
    std::optional<bool> peeked_;        // what next() has found ahead of time
    std::size_t noted_ = 0;             // of the table's notes
    std::uint64_t samples_ = 0;
    std::uint64_t totals_ = 0;
};

}  // namespace eagle::command
