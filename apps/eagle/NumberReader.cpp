#include "NumberReader.h"

namespace eagle::command {
namespace {

/// NaN for a cell whose fault will be told if the row is a sample.
double numberAt(const io::TableReader& table, std::size_t column) {
    try {
        return table.number(column);
    } catch (const Error&) {
        return NAN;
    }
}

}  // namespace

NumberReader::NumberReader(io::TableReader& table, std::vector<Reading> wanted)
    : readings(std::move(wanted)), table_(table) {
    // Only text can come from a spreadsheet, or an output that was made of it.
    if (table.format() != io::Format::Csv && std::ranges::count(table.header(), "status") == 0) return;
    for (std::size_t column = 0; column < table.header().size(); ++column) {
        if (column == 0 || std::ranges::count(readings, column, &Reading::column) == 0) labelColumns_.push_back(column);
    }
}

bool NumberReader::next() {
    if (const std::optional<bool> peeked = std::exchange(peeked_, std::nullopt)) return *peeked;
    bool hasRow = table_.next();
    for (; hasRow && isTotal(); hasRow = table_.next()) {
        noteSparingly(totals_, [&] { return table_.describe(label_.value_or(0)) + " is a total, and is left out"; });
        for (Reading& reading : readings) reading.earlier += std::exchange(reading.sum, 0);
    }
    while (noted_ < table_.notes().size()) note(table_.notes()[noted_++]);
    samples_ += hasRow ? 1 : 0;
    return hasRow;
}

// A sheet shows its sums rounded, and may leave some out. To repeat the only row above is no sign of a sum.
bool NumberReader::isTotal() {
    constexpr double tolerance = 1e-3;
    label_.reset();
    for (const std::size_t column : labelColumns_) {
        if (!label_ && io::labelsTotal(table_.text(column))) label_ = column;
    }
    return label_ && samples_ >= 2 && std::ranges::all_of(readings, [&](const Reading& reading) {
               if (reading.column == label_ || io::detail::isMissing(table_.text(reading.column)))
                   return !hasNamesake_ || totals_ > 0;
               const double value = numberAt(table_, reading.column);
               const auto isNear = [&](double sum) { return std::abs(value - sum) <= tolerance * std::abs(sum); };
               return isNear(reading.sum) || isNear(reading.sum + reading.earlier);
           });
}

std::optional<std::string> NumberReader::doubtOfLabel() {
    if (std::exchange(hasNamesake_, true)) return std::nullopt;
    std::string label = table_.describe(label_.value_or(0)) + " labels a row that is no sum of those above";
    peeked_ = next();
    if (!*peeked_) return label;
    note(label, ", so it is a sample");
    return std::nullopt;
}

}  // namespace eagle::command
