#include "DateReader.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "Calendar.h"
#include "SolarSystem.h"

namespace orbits {
namespace {

// These are the years from 1976 BC to AD 6239. No MJD of those years is among them.
bool isJulianDate(double number) { return number >= 1e6 && number < 4e6; }

// Whether a cell is a date with dashes or a packed one, if it is a date at all.
bool isText(std::string_view cell) {
    return std::isalpha(static_cast<unsigned char>(cell.front())) || std::ranges::count(cell.substr(1), '-') > 1;
}

Date certain(const TableReader& table, std::size_t column, std::optional<double> julian) {
    if (!julian) table.reject(column, "is not a date such as 1986-02-05.9, 19860205.9 or J8625");
    return {*julian, column};
}

Date readCount(const TableReader& table, std::size_t column, double origin, const std::string& scale) {
    const double julian = origin + finiteNumber(table, column);
    if (!isJulianDate(julian)) table.reject(column, "is thousands of years away as " + scale);
    return {julian, column};
}

}  // namespace

DateReader::DateReader(const TableReader& table, const std::string& name,
                       const std::array<std::string, 3>& yearMonthDay)
    : table_(table),
      name_(name),
      plain_(findColumn(table, {name}, "tdb")),
      julian_(findColumn(table, {name + "_jd"}, "tdb")),
      modified_(findColumn(table, {name + "_mjd"}, "tdb")),
      calendar_(findColumn(table, {name + "_cal"}, "tdb")),
      year_(table.find(yearMonthDay[0])),
      month_(table.find(yearMonthDay[1])),
      day_(table.find(yearMonthDay[2])) {}

std::optional<Date> DateReader::read() {
    if (plain_ && isGiven(table_, *plain_)) return readPlain(*plain_);
    if (julian_ && isGiven(table_, *julian_)) return readCount(table_, *julian_, 0, "a Julian date");
    if (modified_ && isGiven(table_, *modified_)) return readCount(table_, *modified_, mjdOrigin, "an MJD");
    if (calendar_ && isGiven(table_, *calendar_)) {
        const std::string_view cell = table_.text(*calendar_);
        return certain(table_, *calendar_,
                       isText(cell) ? julianDateOfText(cell) : julianDateOfDigits(table_.number(*calendar_)));
    }
    if (year_ && month_ && day_ && isGiven(table_, *year_)) {
        const auto julian = julianDate(table_.number(*year_), table_.number(*month_), table_.number(*day_));
        if (!julian) table_.reject(*day_, "with its month and year is not a date");
        return Date{*julian, *day_};
    }
    return std::nullopt;
}

Date DateReader::readPlain(std::size_t column) {
    if (isText(table_.text(column))) return certain(table_, column, julianDateOfText(table_.text(column)));
    const double number = finiteNumber(table_, column);
    if (isJulianDate(number)) {
        if (julianDateOfDigits(number)) twoWayLine_ = table_.line();
        return {number, column};
    }
    if (std::abs(number) < 1e7) return {mjdOrigin + number, column, true};
    const Date date = certain(table_, column, julianDateOfDigits(number));
    calendarLine_ = table_.line();
    return date;
}

void DateReader::checkScale() const {
    if (calendarLine_ == 0 || twoWayLine_ == 0) return;
    throw eagle::Error("reading the catalogue", name_ + " on line " + std::to_string(twoWayLine_) +
                                                    " could be a Julian date, or a calendar date as on line " +
                                                    std::to_string(calendarLine_) +
                                                    "; if all are calendar dates, name the column " + name_ + "_cal");
}

}  // namespace orbits
