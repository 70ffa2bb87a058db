#include "OrbitReader.h"

#include <algorithm>
#include <cctype>

#include "SolarSystem.h"

namespace orbits {
namespace {

constexpr Note undated{"no epoch", "using Julian date 2451545.0"};
constexpr Note atPerihelion{"tp but no epoch", "starting at perihelion"};
constexpr Note assumedMjd{"a date that is too small for a Julian date", "reading it as an MJD"};
constexpr Note rounded{"a and ma disagree with q and tp", "using q and tp, which rounding harms less at so high an e"};
constexpr Note contradictory{"a and ma disagree with q and tp", "using a and ma, but check what those columns hold"};

// Above this eccentricity, the rounding of e and ma in an export can move an object by more than the two pairs may
// differ. JPL's default digits give a typical long-period comet an ma of 0.00.
constexpr double highEccentricity = 0.9;
constexpr double allowedDifference = 0.01;  // as a part of the distance from the Sun

// An epoch lies near its perihelion. A spreadsheet's count of days, which looks like an MJD, would be 41 years off.
constexpr double longestGap = 30 * year;

bool agree(const State& u, const State& v) {
    return std::hypot(u[0] - v[0], u[1] - v[1], u[2] - v[2]) <= allowedDifference * std::hypot(u[0], u[1], u[2]);
}

}  // namespace

OrbitReader::OrbitReader(const TableReader& table)
    : table_(table),
      e_(table.column("e")),
      i_(findColumn(table, {"i", "incl", "inc"}, "deg")),
      om_(findColumn(table, {"om", "node"}, "deg")),
      w_(findColumn(table, {"w", "peri"}, "deg")),
      a_(findColumn(table, {"a"}, "au")),
      ma_(findColumn(table, {"ma", "M"}, "deg")),
      q_(findColumn(table, {"q", "perihelion_dist"}, "au")),
      epoch_(table, "epoch", {"epoch_year", "epoch_month", "epoch_day"}),
      tp_(table, "tp", {"year_of_perihelion", "month_of_perihelion", "day_of_perihelion"}) {
    // A header in capitals cannot tell q from Q, but no catalogue gives an orbit by its aphelion alone.
    const auto isInCapitals = [](const std::string& heading) {
        return std::ranges::none_of(heading, [](unsigned char c) { return std::islower(c) != 0; });
    };
    if (!q_ && !a_ && std::ranges::all_of(table.header(), isInCapitals)) q_ = findColumn(table, {"Q"}, "au");

    std::string lacks;
    const auto need = [&](bool found, const char* what) {
        if (!found) lacks.append(lacks.empty() ? "it needs " : "; it needs ").append(what);
    };
    need(i_.has_value(), R"(a column "i")");
    need(om_.has_value(), R"(a column "om" or "node")");
    need(w_.has_value(), R"(a column "w" or "peri")");
    if (!(a_ && ma_) && !(q_ && tp_.hasColumns())) {
        need(false, R"(the columns "a" and "ma" (or "M"), or else "q" and "tp")");
        if (!q_ && findColumn(table, {"Q"}, "au")) lacks += R"(; "Q" is taken for the aphelion, not for "q")";
        if (!ma_ && findColumn(table, {"m"}, "deg")) lacks += R"(; "m" may be a magnitude, and is not taken for "M")";
    }
    if (!lacks.empty()) throw eagle::Error("reading the catalogue", lacks);
}

Start OrbitReader::read() {
    const double e = finiteNumber(table_, e_);
    if (e < 0) table_.reject(e_, "is negative");
    const std::optional<Date> epoch = epoch_.read();

    // A row with a and ma needs q and tp only as a check, so a fault in those does not make it invalid.
    const bool hasMeanAnomaly = e != 1 && has(a_) && has(ma_);
    std::optional<Start> byPerihelion;
    try {
        byPerihelion = fromPerihelion(e, epoch);
    } catch (const eagle::Error&) {
        if (!hasMeanAnomaly) throw;
    }
    if (!hasMeanAnomaly && byPerihelion) return *byPerihelion;
    if (e == 1) table_.reject(e_, "is a parabola, which needs q and tp");

    Start start = fromMeanAnomaly(e, epoch, byPerihelion.has_value());
    if (!byPerihelion) return start;

    // Without an epoch, the two pairs can be compared only at perihelion.
    if (agree(epoch ? start.state : stateFrom({e, number(a_), number(i_), number(om_), number(w_), 0}),
              byPerihelion->state)) {
        return start;
    }
    if (e > highEccentricity) start = *byPerihelion;
    start.notes.push_back(e > highEccentricity ? rounded : contradictory);
    return start;
}

void OrbitReader::finish() const {
    epoch_.checkScale();
    tp_.checkScale();
}

Start OrbitReader::fromMeanAnomaly(double e, const std::optional<Date>& epoch, bool isEpochChecked) const {
    if (!a_ || !ma_) table_.reject(e_, "needs both q and tp beside it");
    const Elements elements{e, number(a_), number(i_), number(om_), number(w_), number(ma_)};
    if (e < 1 && elements.a <= 0) table_.reject(*a_, "must be positive, since e is below 1");
    if (e > 1 && elements.a >= 0) table_.reject(*a_, "must be negative, since e is above 1");
    const State state = finite(stateFrom(elements), *a_);

    if (!epoch) return {state, j2000, {undated}};
    if (!epoch->assumed) return {state, epoch->julian, {}};
    if (!isEpochChecked) checkScales(*epoch, *epoch);
    return {state, epoch->julian, {assumedMjd}};
}

std::optional<Start> OrbitReader::fromPerihelion(double e, const std::optional<Date>& epoch) {
    if (!q_ || !has(q_)) return std::nullopt;
    const std::optional<Date> tp = tp_.read();
    if (!tp) return std::nullopt;
    const Date now = epoch.value_or(*tp);
    const PerihelionElements elements{e, number(q_), number(i_), number(om_), number(w_), now.julian - tp->julian};
    if (elements.q <= 0) table_.reject(*q_, "must be positive");
    checkScales(now, *tp);

    Start start{finite(stateAfterPerihelion(elements), *q_), now.julian, {}};
    if (!epoch) start.notes.push_back(atPerihelion);
    if (now.assumed || tp->assumed) start.notes.push_back(assumedMjd);
    return start;
}

// A date that was read as an MJD must lie near the row's other date. If neither is certain, it must be modern too.
void OrbitReader::checkScales(const Date& epoch, const Date& tp) const {
    if (!epoch.assumed && !tp.assumed) return;
    const Date& date = epoch.assumed ? epoch : tp;
    const auto refuse = [&](const std::string& reason) {
        table_.reject(date.column, "is too small for a Julian date, and as an MJD " + reason +
                                       "; if it is one, add _mjd to the column's name");
    };
    if (std::abs(epoch.julian - tp.julian) > longestGap) refuse("leaves over 30 years between the epoch and tp");
    if (epoch.assumed && tp.assumed && std::abs(date.julian - j2000) > 100 * year) refuse("is not from 1900 to 2100");
}

State OrbitReader::finite(const State& state, std::size_t distance) const {
    if (!std::ranges::all_of(state, [](double value) { return std::isfinite(value); })) {
        table_.reject(distance, "with the other elements gives a position or a speed that overflows");
    }
    return state;
}

}  // namespace orbits
