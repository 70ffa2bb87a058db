// Runs the built program as a user does.
#include <eagle/io.h>
#include <support/Gpu.h>
#include <support/Scratch.h>
#include <sys/wait.h>

#include <cmath>
#include <numbers>

#include "Elements.h"

namespace {

using orbits::State;

struct Result {
    std::string name;
    std::string status;
    double days = NAN;
    State state{};
    double steps = 0;

    double radius() const { return std::hypot(state[0], state[1], state[2]); }
};

// The model again, from its definition, under classical Runge-Kutta steps of one size.
State reference(State y, double epoch, double days) {
    constexpr double sun = 0.01720209895 * 0.01720209895;
    constexpr double jupiter = sun / 1047.348644;
    constexpr double distance = 5.202887;
    const auto slope = [](double date, const State& at) {
        const double rate = std::sqrt((sun + jupiter) / std::pow(distance, 3));
        const double longitude = 34.39644051 * std::numbers::pi / 180 + rate * (date - 2451545.0);
        const std::array p{distance * std::cos(longitude), distance * std::sin(longitude), 0.0};
        const double r3 = std::pow(std::hypot(at[0], at[1], at[2]), 3);
        const double d3 = std::pow(std::hypot(at[0] - p[0], at[1] - p[1], at[2]), 3);
        State result{at[3], at[4], at[5]};
        for (int k = 0; k < 3; ++k) {
            result[3 + k] = -sun * at[k] / r3 - jupiter * ((at[k] - p[k]) / d3 + p[k] / std::pow(distance, 3));
        }
        return result;
    };
    const auto moved = [](State from, double h, const State& rate) {
        for (int k = 0; k < 6; ++k) from[k] += h * rate[k];
        return from;
    };
    constexpr int steps = 20'000;
    const double h = days / steps;
    for (int step = 0; step < steps; ++step) {
        const double date = epoch + step * h;
        const State k1 = slope(date, y);
        const State k2 = slope(date + h / 2, moved(y, h / 2, k1));
        const State k3 = slope(date + h / 2, moved(y, h / 2, k2));
        const State k4 = slope(date + h, moved(y, h, k3));
        y = moved(moved(moved(moved(y, h / 6, k1), h / 3, k2), h / 3, k3), h / 6, k4);
    }
    return y;
}

void expectAt(const Result& result, const State& expected, double days) {
    EXPECT_EQ(result.status, "done") << result.name;
    EXPECT_EQ(result.days, days) << result.name;
    for (int k = 0; k < 6; ++k) EXPECT_NEAR(result.state[k], expected[k], k < 3 ? 1e-8 : 1e-10) << result.name;
}

class Orbits : public support::ScratchTest {
protected:
    // Returns the exit status. The folder is the working directory, and gets the files "out" and "err".
    int run(const std::string& arguments) const {
        const std::string command = "cd '" + folder.string() + "' && '" ORBITS_PROGRAM "' " + arguments + " >out 2>err";
        const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor): as a user would
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    testing::AssertionResult says(std::string_view file, std::string_view phrase) const {
        if (load(file).find(phrase) != std::string::npos) return testing::AssertionSuccess();
        return testing::AssertionFailure() << '"' << load(file) << "\" lacks \"" << phrase << '"';
    }

    std::vector<Result> follow(std::string_view catalogue, const std::string& flags = "") const {
        save(catalogue);
        EXPECT_EQ(run("table.csv --output end.csv " + flags), 0) << load("err");
        EXPECT_TRUE(load("end.csv").starts_with("row,name,status,days,x,y,z,vx,vy,vz,steps\n"));
        std::vector<Result> results;
        for (eagle::io::TableReader table(folder / "end.csv"); table.next();) {
            Result& result = results.emplace_back(Result{std::string(table.text(1)), std::string(table.text(2))});
            EXPECT_EQ(table.number(0), results.size());
            result.steps = table.number(10);
            if (result.status == "invalid") continue;
            result.days = table.number(3);
            for (int k = 0; k < 6; ++k) result.state[k] = table.number(4 + k);
        }
        return results;
    }
};

class OrbitsOn : public Orbits, public testing::WithParamInterface<const char*> {
protected:
    void SetUp() override {
        Orbits::SetUp();
        if (std::string_view(GetParam()) == "cuda") support::needGpu();
    }

    static std::string flags(double years) { return eagle::detail::text("--device ", GetParam(), " --years ", years); }
};

INSTANTIATE_TEST_SUITE_P(Device, OrbitsOn, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return std::string(device.param); });

TEST_P(OrbitsOn, AgreesWithAnotherMethodInBothDirections) {
    for (const double years : {3.0, -2.5, 0.0}) {
        const auto results = follow(
            "full_name,e,a,i,om,w,ma,epoch\n"
            "dated,0.2,3.5,10,300,170,80,2460600.5\n"
            "undated,0.2,3.5,10,300,170,80,\n"
            "hyperbolic,3.4,-0.85,44,308,209,-400,2458853.5\n"
            "nearly parabolic,0.999999,2e6,120,20,30,-4e-8,2440000\n",
            flags(years));
        ASSERT_EQ(results.size(), 4);
        const double days = years * 365.25;
        const State asteroid = orbits::stateFrom({0.2, 3.5, 10, 300, 170, 80});
        expectAt(results[0], reference(asteroid, 2460600.5, days), days);
        expectAt(results[1], reference(asteroid, 2451545.0, days), days);
        expectAt(results[2], reference(orbits::stateFrom({3.4, -0.85, 44, 308, 209, -400}), 2458853.5, days), days);
        expectAt(results[3], reference(orbits::stateFrom({0.999999, 2e6, 120, 20, 30, -4e-8}), 2440000, days), days);
        EXPECT_TRUE(says("err", "no epoch in 1 of 4 rows"));
    }
}

// A parabola with perihelion 1 is at (0, 2) when Barker's d is 1, which takes 4/3 sqrt(2 / GM) days.
TEST_P(OrbitsOn, FollowsCometsFromTheirEpochOrElseFromPerihelion) {
    const auto results = follow(
        "Object,Epoch,TP,e,i,w,Node,q,Q\n"
        "dated,60000,2459890.88441828262,1,0,0,0,1,\n"
        "undated,,2460000.5,1,0,0,0,1,\n",
        flags(2));
    ASSERT_EQ(results.size(), 2);
    const double speed = 0.01720209895 * std::numbers::sqrt2;
    expectAt(results[0], reference({0, 2, 0, -speed / 2, speed / 2, 0}, 2460000.5, 730.5), 730.5);
    expectAt(results[1], reference({1, 0, 0, 0, speed, 0}, 2460000.5, 730.5), 730.5);
    EXPECT_TRUE(says("err", "tp but no epoch in 1 of 2 rows, first in row 2; starting at perihelion"));
}

// Far out, the chief force is the Sun's own swing around Jupiter, and long steps would stride over it.
TEST_P(OrbitsOn, FollowsADistantObjectForCenturies) {
    const Result result = follow("e,a,i,om,w,ma\n0.1,800,10,20,30,40\n", flags(200)).at(0);
    expectAt(result, reference(orbits::stateFrom({0.1, 800, 10, 20, 30, 40}), 2451545.0, 73050), 73050);
}

TEST_P(OrbitsOn, StopsInTheSunAndFarAway) {
    const auto results = follow(
        "e,a,i,om,w,ma\n"
        "0.999,1,0,0,0,-10\n"
        "2,-0.001,0,0,0,1e6\n"
        "0.999,1,0,0,0,0\n"
        "0,2000,0,0,0,0\n",
        flags(10));
    ASSERT_EQ(results.size(), 4);
    EXPECT_EQ(results[0].status, "sun");
    EXPECT_LT(results[0].radius(), 0.00465);
    EXPECT_NEAR(results[0].days, 365.25 * 10 / 360, 0.05);
    EXPECT_EQ(results[1].status, "escaped");
    EXPECT_GT(results[1].radius(), 1000);
    EXPECT_NEAR(results[1].days, 1900, 100);  // it crosses on day 1806, at 0.544 au a day from 17.5 au
    EXPECT_TRUE(says("end.csv", "\n3,,sun,0,0.001"));
    EXPECT_TRUE(says("end.csv", "\n4,,escaped,0,2000,"));
    EXPECT_TRUE(says("out", "escaped: 2\n  sun: 2\n"));
}

TEST_P(OrbitsOn, ATolerancePastReachEndsInASolverStatus) {
    const Result result = follow("e,a,i,om,w,ma\n0.5,1,0,0,0,0\n", flags(1) + " --tolerance 1e-30").at(0);
    EXPECT_TRUE(result.status == "step-too-small" || result.status == "step-limit") << result.status;
    EXPECT_LT(result.days, 365.25);
}

TEST_F(Orbits, ReportsEachInvalidRowAndRunsTheRest) {
    const std::pair<const char*, const char*> faults[] = {
        {"-0.1,1,0,0,0,0,0", "is negative"},
        {"1,1,0,0,0,0,0", "parabola"},
        {"0.5,-1,0,0,0,0,0", "must be positive"},
        {"0,0,0,0,0,0,0", "must be positive"},
        {"1.5,1,0,0,0,0,0", "must be negative"},
        {"0.5,1,nan,0,0,0,0", R"(column 3 "i": "nan" is not finite)"},
        {"0.5,1,0,0,0,,0", "empty"},
        {"0.5,1,0,0,0,0,May", R"("epoch": "May")"},
        {"2,-1e300,0,0,0,1e300,0", "overflows"},
        {"0.5,1,0", "3 cells"},
        {"0,5,1,0,0,0,0,0", "8 cells"},
        {"\"0.5,1,0,0,0,0,0", "quote"},
    };
    for (const auto& [row, reason] : faults) {
        const auto results = follow(eagle::detail::text("e,a,i,om,w,ma,epoch\n\n", row, "\n0,1,0,0,0,0,2451545\n"));
        EXPECT_TRUE(says("end.csv", "\n1,,invalid,,,,,,,,0\n"));
        EXPECT_EQ(results.at(1).status, "done");
        EXPECT_TRUE(says("err", "line 3, column"));
        EXPECT_TRUE(says("err", reason));
    }
}

TEST_F(Orbits, ReadsASpreadsheetsFile) {
    follow("full_name,e,a,i,om,w,ma\n=Eros,0.2227,1.458,10.83,304.27,178.91,86.67\n");
    save("\xEF\xBB\xBFMy objects\r\n\r\nMA;W;OM;I;A;E;Full Name\r\n86,67;178,91;304,27;10,83;1,458;0,2227;\" =Eros\"");
    EXPECT_EQ(run("table.csv --output again.csv"), 0);
    EXPECT_EQ(load("again.csv"), load("end.csv"));
    EXPECT_TRUE(says("end.csv", "\n1,'=Eros,done,3652.5,"));
}

TEST_F(Orbits, ReadsAndWritesNpy) {
    const Result expected = follow("e,a,i,om,w,ma\n0.25,1.5,10,304,178,86\n-1,1,0,0,0,0\n").at(0);
    eagle::io::TableWriter catalogue(folder / "table.npy", {"e", "a", "i", "om", "w", "ma"});
    catalogue.number(0.25).number(1.5).number(10).number(304).number(178).number(86).endRow();
    catalogue.number(-1).number(1).number(0).number(0).number(0).number(0).endRow();
    catalogue.commit();
    EXPECT_EQ(run("table.npy --output end.npy"), 0);
    EXPECT_TRUE(says("err", "row 2, column 1"));

    eagle::io::TableReader end(folder / "end.npy");
    EXPECT_EQ(end.format(), eagle::io::Format::Npy);
    ASSERT_TRUE(end.next());
    EXPECT_EQ(end.number(end.column("x")), expected.state[0]);
    ASSERT_TRUE(end.next());
    EXPECT_EQ(end.text(end.column("status")), "invalid");
    EXPECT_TRUE(std::isnan(end.number(end.column("x"))));
}

TEST_F(Orbits, AHeaderAloneIsAnEmptyRun) {
    EXPECT_TRUE(follow("e,a,i,om,w,ma\n").empty());
    EXPECT_EQ(run("- --output - <table.csv"), 0);
    EXPECT_EQ(load("out"), load("end.csv"));
}

TEST_F(Orbits, GeneratesAPopulationAndSaysSo) {
    EXPECT_EQ(run("--years 0.01"), 0);
    for (const char* phrase : {"generating", "device: ", "done: ", "time: ", "steps a second"}) {
        EXPECT_TRUE(says("out", phrase));
    }
}

TEST_F(Orbits, NamesWhatStopsARunAndKeepsTheOldOutput) {
    save("e,a,i,w\n0,1,0,0\n");
    save("old", "end.csv");
    const std::tuple<const char*, int, const char*> cases[] = {
        {"table.csv --output end.csv", 1, R"(needs a column "om" or "node"; it needs the columns "a" and "ma")"},
        {"absent.csv --output end.csv", 1, "absent.csv"},
        {"table.csv --output absent/end.csv", 1, "absent/end.csv"},
        {"table.csv --output ./table.csv", 2, "the catalogue itself"},
        {"--device abacus", 1, "abacus"},
        {"--years nan", 2, "--years"},
        {"--years 1e308", 2, "--years"},
        {"--years 1,5", 2, "--years"},
        {"--years ''", 2, "--years"},
        {"--tolerance 0", 2, "--tolerance"},
        {"--tolerance -1e-9", 2, "--tolerance"},
        {"--tolerance nan", 2, "--tolerance"},
        {"--yeers 1", 2, "--yeers"},
    };
    for (const auto& [arguments, status, cause] : cases) {
        EXPECT_EQ(run(arguments), status) << arguments;
        EXPECT_TRUE(says("err", cause));
    }
    EXPECT_EQ(load("end.csv"), "old");
}

}  // namespace
