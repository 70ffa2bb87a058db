#include <gtest/gtest.h>

#include <cmath>

#include "Calendar.h"

namespace {

using namespace orbits;

// Julian dates count days from noon on 1 January 4713 BC, which is year -4712.
TEST(Calendar, CountsEveryDayOfBothCalendars) {
    double expected = -0.5;
    for (int year = -4712; year <= 2400; ++year) {
        const bool leap = year % 4 == 0 && (year < 1582 || year % 100 != 0 || year % 400 == 0);
        int month = 0;
        for (const int length : {31, leap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}) {
            ASSERT_EQ(julianDate(year, ++month, 1), expected) << year << '-' << month;
            expected += year == 1582 && month == 10 ? length - 10 : length;
            ASSERT_EQ(julianDate(year, month, length + 0.5), expected - 0.5) << year << '-' << month;
            ASSERT_FALSE(julianDate(year, month, length + 1)) << year << '-' << month;
        }
    }
    EXPECT_EQ(julianDate(1582, 10, 4), 2299159.5);
    EXPECT_EQ(julianDate(1582, 10, 15), 2299160.5);
}

TEST(Calendar, ReadsEachSpelling) {
    for (const char* text : {"2000-01-01.5", "2000-01-01 12:00", "2000-01-01T12:00:00.0Z", "K00115"}) {
        EXPECT_EQ(julianDateOfText(text), 2451545.0) << text;
    }
    EXPECT_NEAR(julianDateOfText("2000-01-01 12:01:26.4").value_or(0), 2451545.001, 1e-9);
    EXPECT_EQ(julianDateOfText("J99CV"), 2451543.5);
    EXPECT_EQ(julianDateOfText("1999-12-31"), 2451543.5);
    EXPECT_EQ(julianDateOfText("-043-03-15.0"), julianDate(-43, 3, 15));
    EXPECT_EQ(julianDateOfDigits(20000101.5), 2451545.0);
    EXPECT_EQ(julianDateOfDigits(-430315.25), julianDate(-43, 3, 15.25));
}

TEST(Calendar, RefusesWhatIsNoDate) {
    for (const char* text : {"", "J2000", "K00D1", "K002U", "01-02-03", "01-02-2003", "2023-02-29", "1582-10-10",
                             "2000-01-01 24:00", "2000-01-01T12:00+02:00"}) {
        EXPECT_FALSE(julianDateOfText(text)) << text;
    }
    for (const double digits : {20001301.0, 20000100.5, 1.7e9, 1e300, std::nan("")}) {
        EXPECT_FALSE(julianDateOfDigits(digits)) << digits;
    }
    EXPECT_FALSE(julianDate(2000, 1.5, 1));
}

}  // namespace
