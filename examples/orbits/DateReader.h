// Reads a date, such as the epoch, on whichever scale a catalogue has it.
//
// Under a plain heading the cell tells the scale: a number from 1e6 to 4e6 is a Julian date, and Calendar.h lists the
// other forms. What is left is taken for a modified Julian date (MJD), with a note. It must lie within 30 years of the
// row's other date, and from 1900 to 2100 unless that date is certain; otherwise the row is invalid. 2401110 is both a
// Julian date and a day of the year 240, so a plain column that has such a number beside one like 19860205.9 stops the
// run.
#pragma once

#include <array>

#include "Columns.h"

namespace orbits {

struct Date {
    double julian;
    std::size_t column;
    bool assumed = false;  ///< Neither the heading nor the cell told the scale, so it was read as an MJD.
};

/// Takes the first that a row fills of the columns NAME, NAME_jd, NAME_mjd and NAME_cal, and else the three that hold
/// a year, a month and a day.
class DateReader {
public:
    DateReader(const TableReader& table, const std::string& name, const std::array<std::string, 3>& yearMonthDay);

    bool hasColumns() const { return plain_ || julian_ || modified_ || calendar_ || (year_ && month_ && day_); }

    /// Gives nothing if the row leaves the date out, and throws if it holds something else.
    std::optional<Date> read();

    /// Throws if the rows together show that one of them may have been read on the wrong scale.
    void checkScale() const;

private:
    Date readPlain(std::size_t column);

    const TableReader& table_;
    std::string name_;
    Column plain_, julian_, modified_, calendar_, year_, month_, day_;
    std::size_t calendarLine_ = 0;  // the last with a number such as 19860205.9 in the plain column
    std::size_t twoWayLine_ = 0;    // the last with one such as 2401110.5: a Julian date, or a day of the year 240
};

}  // namespace orbits
