#include <eagle/io.h>
#include <support/Scratch.h>

#include <cmath>
#include <sstream>

#include "Catalogue.h"

namespace {

using namespace orbits;

class Catalogue : public support::ScratchTest {
protected:
    std::vector<Object> read(const std::string& text, const eagle::io::ReadOptions& options = {}) {
        save(text);
        std::ostringstream out;
        auto objects = readCatalogue(folder / "table.csv", out, options);
        log = out.str();
        return objects;
    }

    void expectStart(const std::string& text, const State& state, double epoch) {
        const Object object = read(text).at(0);
        EXPECT_TRUE(object.valid) << text << '\n' << log;
        EXPECT_EQ(object.state, state) << text;
        EXPECT_EQ(object.epoch, epoch) << text;
    }

    void expectInvalid(const std::string& text, std::string_view reason) {
        EXPECT_FALSE(read(text).at(0).valid) << text;
        expectLog(reason);
    }

    void expectRefused(const std::string& text, std::string_view reason) {
        try {
            read(text);
            ADD_FAILURE() << text << " was read";
        } catch (const eagle::Error& error) {
            log = error.what();
            expectLog(reason);
        }
    }

    void expectLog(std::string_view phrase) const {
        EXPECT_NE(log.find(phrase), std::string::npos) << '"' << log << "\" lacks \"" << phrase << '"';
    }

    // A table of one comet, with these columns of dates.
    static std::string comet(const std::string& headings, const std::string& cells) {
        return "e,q,i,om,w," + headings + "\n1,2,10,20,30," + cells;
    }

    static State cometAfter(double days) { return stateAfterPerihelion({1, 2, 10, 20, 30, days}); }

    std::string log;
};

TEST_F(Catalogue, TakesEachMakersNames) {
    for (const std::string header :
         {"a,e,i,om,w,ma,epoch", "a,e,i,Node,Peri,M,Epoch", "a,e,Incl.,node,Peri.,M,epoch_jd",
          "a (AU),e,i (deg),Node [deg],w_deg,M (deg),Epoch (TDB)"}) {
        expectStart(header + "\n2,0.5,10,20,30,40,2460000.5", stateFrom({0.5, 2, 10, 20, 30, 40}), 2460000.5);
        EXPECT_EQ(log, "");
    }
    expectStart(
        "Perihelion_dist,e,i,Node,Peri,Year_of_perihelion,Month_of_perihelion,Day_of_perihelion,"
        "Epoch_year,Epoch_month,Epoch_day\n2,1,10,20,30,1999,12,22.25,2000,1,1",
        cometAfter(9.75), 2451544.5);
}

TEST_F(Catalogue, NamesARowByItsDesignationUntilItHasAName) {
    const auto objects =
        read("Principal_desig,Name,a,e,i,Node,Peri,M\n2031 AA,Pebble,1,0,0,0,0,0\n2031 AB,,1,0,0,0,0,0");
    EXPECT_EQ(objects.at(0).name, "Pebble");
    EXPECT_EQ(objects.at(1).name, "2031 AB");
}

TEST_F(Catalogue, TellsLookalikesApart) {
    expectStart("Q (AU),e,q (AU),i,om,w,tp\n9,1,2,10,20,30,2451545", cometAfter(0), j2000);
    expectStart("m,M1,e,a,i,om,w,M\n9,9,0.5,2,10,20,30,40", stateFrom({0.5, 2, 10, 20, 30, 40}), j2000);
    expectStart("M,e,a,i,om,w,ma\n9,0.5,2,10,20,30,40", stateFrom({0.5, 2, 10, 20, 30, 40}), j2000);
    expectStart(comet("M,tp", "9,2451545"), cometAfter(0), j2000);
    expectRefused("e,Q,i,om,w,tp\n", R"("Q" is taken for the aphelion)");
    expectRefused("e,a,i,om,w,m,M1\n", R"("m" may be a magnitude)");
    expectRefused("e,q,q,i,om,w,tp\n", R"(columns 2 and 3 could both be "q")");
    expectRefused("e,a,i (rad),om,w,ma\n", R"(needs a column "i")");
}

TEST_F(Catalogue, ChoosesThePairRowByRow) {
    const auto objects = read(
        "e,a,ma,q,tp,epoch,i,om,w\n"
        "0.5,2,3.48,1,2451535,2451545,10,20,30\n"
        "0.5,2,3.48,,,2451545,10,20,30\n"
        "0.5,2,3.48,1,soon,2451545,10,20,30\n"
        "0.5,2,NA,1,2451535,2451545,10,20,30\n"
        "1,,,2,2451535,2451545,10,20,30\n"
        "1.0000,-91234,-0.00,2,2451535,2451545,10,20,30\n");
    ASSERT_EQ(objects.size(), 6);
    for (const int k : {0, 1, 2}) EXPECT_EQ(objects[k].state, stateFrom({0.5, 2, 10, 20, 30, 3.48}));
    EXPECT_EQ(objects[3].state, stateAfterPerihelion({0.5, 1, 10, 20, 30, 10}));
    for (const int k : {4, 5}) EXPECT_EQ(objects[k].state, cometAfter(10));
    EXPECT_EQ(log, "");
}

TEST_F(Catalogue, SaysWhenThePairsDisagree) {
    const std::string header = "e,a,ma,q,tp,epoch,i,om,w\n";
    expectStart(header + "0.9998,1e4,0.00,2,2451445,2451545,10,20,30",
                stateAfterPerihelion({0.9998, 2, 10, 20, 30, 100}), j2000);
    expectLog("disagree with q and tp in 1 of 1 rows, first in row 1; using q and tp");
    expectStart(header + "0.9998,9000,0.00,2,2451445,,10,20,30", stateAfterPerihelion({0.9998, 2, 10, 20, 30, 0}),
                2451445);
    expectStart(header + "0.5,2,15,1,2451535,2451545,10,20,30", stateFrom({0.5, 2, 10, 20, 30, 15}), j2000);
    expectLog("using a and ma, but check");
}

TEST_F(Catalogue, BringsDatesToOneScale) {
    const std::pair<std::string, std::string> epochs[] = {
        {"epoch", "2451544.5"},      {"Epoch", "51544"},        {"epoch", "K0011"},
        {"epoch", "20000101"},       {"epoch", "2000-01-01"},   {"epoch.mjd", "51544"},
        {"Epoch (MJD)", "5.1544e4"}, {"epoch_cal", "20000101"}, {"epoch,epoch.cal", ",2000-01-01.0"}};
    const std::pair<std::string, std::string> perihelia[] = {
        {"tp", "2451534.75"},   {"TP", "51534.25"},          {"Tp", "19991222.25"},
        {"tp_mjd", "51534.25"}, {"tp_cal", "1999-12-22.25"}, {"tp_cal,tp", "1999-12-22.2,2451534.75"}};
    for (const auto& [epochName, epoch] : epochs) {
        for (const auto& [tpName, tp] : perihelia) {
            expectStart(comet(eagle::detail::text(epochName, ',', tpName), eagle::detail::text(epoch, ',', tp)),
                        cometAfter(9.75), 2451544.5);
        }
    }
    expectStart(comet("epoch,tp", "-9000,2391000"), cometAfter(0.5), 2391000.5);
    expectLog("reading it as an MJD");
    expectStart("e,a,i,om,w,M,Epoch\n0,1,0,0,0,0,60000", stateFrom({0, 1, 0, 0, 0, 0}), 2460000.5);
    expectLog("reading it as an MJD");
}

TEST_F(Catalogue, RefusesADateOfUncertainScale) {
    expectInvalid(comet("epoch,tp", "36526,2451545"),
                  "add _mjd to the column's name");  // a spreadsheet's 1 January 2000
    expectStart(comet("epoch_mjd,tp", "36526,2451545"), cometAfter(-15018.5), 2436526.5);
    expectInvalid(comet("epoch,tp", "2451545,1999.9"), "over 30 years");
    expectInvalid(comet("epoch,tp", "2000.0,1999.9"), "not from 1900 to 2100");
    expectInvalid("e,a,i,om,w,ma,epoch\n0,1,0,0,0,0,2000.0", "not from 1900 to 2100");
    expectInvalid(comet("epoch_mjd,tp", "2451545,2451545"), "thousands of years away as an MJD");
    expectInvalid(comet("epoch_jd,tp", "51544,2451545"), "thousands of years away as a Julian date");
    for (const char* tp : {"946728000", "20001301", "J2000"}) expectInvalid(comet("tp", tp), "is not a date");

    const std::string ancientAndModern = "2400301\n1,2,10,20,30,20000101";
    expectRefused(comet("tp", ancientAndModern),
                  "tp on line 2 could be a Julian date, or a calendar date as on line 3");
    expectStart(comet("tp_cal", ancientAndModern), cometAfter(0), 1808777.5);
}

TEST_F(Catalogue, SaysWhatACometLacks) {
    expectInvalid(comet("tp", ""), "is a parabola, which needs q and tp");
    expectInvalid("e,q,i,om,w,tp\n0.5,,0,0,0,2451545", "needs both q and tp");
    expectInvalid("e,q,i,om,w,tp\n1,0,0,0,0,2451545", "must be positive");
    expectInvalid("e,q,i,om,w,tp,epoch\n1,1e-300,0,0,0,2451545,2451546", "overflows");
}

TEST_F(Catalogue, TakesNanForAnEmptyCellInNpy) {
    eagle::io::TableWriter table(folder / "table.npy", {"e", "a", "ma", "q", "i", "om", "w", "tp", "epoch"});
    for (const double value : {0.5, std::nan(""), std::nan(""), 2.0, 10.0, 20.0, 30.0, j2000, std::nan("")}) {
        table.number(value);
    }
    table.endRow();
    table.commit();
    std::ostringstream notes;
    EXPECT_EQ(readCatalogue(folder / "table.npy", notes).at(0).state, stateAfterPerihelion({0.5, 2, 10, 20, 30, 0}));
}

TEST_F(Catalogue, AHeaderInCapitalsMayHaveThePerihelion) {
    const std::string row = "\n1,1.25,10,20,30,2451500.5\n";
    expectStart("E,Q,I,NODE,PERI,TP" + row, read("e,q,i,node,peri,tp" + row).at(0).state, 2451500.5);
}

TEST_F(Catalogue, LeavesOutATotalAndTakesWhatTheFileCannotTell) {
    const State state = stateFrom({0.125, 1.458, 10, 20, 30, 40});
    const auto objects = read("name,e,a,i,om,w,ma\nEros,0.125,1.458,10,20,30,40\nTotal,0.125,1.458,10,20,30,40\n");
    ASSERT_EQ(objects.size(), 1U);
    EXPECT_EQ(objects[0].state, state);
    expectLog("\"Total\" labels a total");
    EXPECT_EQ(read("0;1.458;10;20;30;40", {'.', {"e", "a", "i", "om", "w", "ma"}}).at(0).state,
              stateFrom({0, 1.458, 10, 20, 30, 40}));
}

}  // namespace
