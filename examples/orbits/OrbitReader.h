// Reads where and when each row of a catalogue starts, from a and ma or from q and tp.
#pragma once

#include <cmath>
#include <string_view>
#include <utility>

#include "DateReader.h"
#include "Elements.h"

namespace orbits {

/// What the user should be told of a row: what it has, and what was done about that.
using Note = std::pair<std::string_view, std::string_view>;

struct Start {
    State state;
    double epoch;
    std::vector<Note> notes;
};

class OrbitReader {
public:
    /// Throws if the table's columns cannot describe an orbit.
    explicit OrbitReader(const TableReader& table);

    /// Throws if the table's row is invalid.
    Start read();

    /// Throws if the rows together show that one of them may have been misread.
    void finish() const;

private:
    Start fromMeanAnomaly(double e, const std::optional<Date>& epoch, bool isEpochChecked) const;
    std::optional<Start> fromPerihelion(double e, const std::optional<Date>& epoch);
    void checkScales(const Date& epoch, const Date& tp) const;
    State finite(const State& state, std::size_t distance) const;
    bool has(Column column) const { return column && isGiven(table_, *column); }
    double number(Column column) const { return column ? finiteNumber(table_, *column) : NAN; }

    const TableReader& table_;
    std::size_t e_;
    Column i_, om_, w_, a_, ma_, q_;
    DateReader epoch_, tp_;
};

}  // namespace orbits
