#include "Catalogue.h"

#include <eagle/io.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace orbits {
namespace {

using eagle::io::TableReader;

struct ElementColumns {
    std::size_t e, a, i, om, w, ma;
};

double finiteNumber(const TableReader& table, std::size_t column) {
    const double value = table.number(column);
    if (!std::isfinite(value)) table.reject(column, "is not finite");
    return value;
}

State readState(const TableReader& table, const ElementColumns& at) {
    const auto read = [&](std::size_t column) { return finiteNumber(table, column); };
    const Elements elements{read(at.e), read(at.a), read(at.i), read(at.om), read(at.w), read(at.ma)};
    if (elements.e < 0) table.reject(at.e, "is negative");
    if (elements.e == 1) table.reject(at.e, "is a parabola, which a and ma cannot describe");
    if (elements.e < 1 && elements.a <= 0) table.reject(at.a, "must be positive, since e is below 1");
    if (elements.e > 1 && elements.a >= 0) table.reject(at.a, "must be negative, since e is above 1");

    const State state = stateFrom(elements);
    if (!std::ranges::all_of(state, [](double value) { return std::isfinite(value); })) {
        table.reject(at.a, "with this e and ma gives a position or a speed that overflows");
    }
    return state;
}

}  // namespace

std::vector<Object> readCatalogue(const std::string& path, std::ostream& log) {
    TableReader table(path, {"e", "a", "i", "om", "w", "ma"});
    const ElementColumns columns{table.column("e"),  table.column("a"), table.column("i"),
                                 table.column("om"), table.column("w"), table.column("ma")};
    const auto epoch = table.find("epoch");
    const auto name = table.find("full_name");

    std::vector<Object> objects;
    std::size_t undated = 0;
    while (table.next()) {
        Object& object = objects.emplace_back();
        if (name) object.name = table.text(*name);
        try {
            object.state = readState(table, columns);
            if (epoch && !table.text(*epoch).empty()) {
                object.epoch = finiteNumber(table, *epoch);
            } else {
                ++undated;
            }
            object.valid = true;
        } catch (const eagle::Error& error) {
            log << "orbits: " + std::string(error.what()) + " (row " + std::to_string(objects.size()) +
                       " is invalid)\n";
        }
    }
    for (const std::string& note : table.notes()) log << "orbits: " << note << '\n';
    if (undated > 0) {
        log << "orbits: no epoch in " << undated << " of " << objects.size() << " rows; using Julian date 2451545.0\n";
    }
    return objects;
}

std::vector<Object> generatePopulation(std::size_t count) {
    std::mt19937_64 random(1);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };

    std::vector<Object> objects(count);
    for (std::size_t k = 0; k < count; ++k) {
        const bool comet = k % 50 == 49;
        const double e = comet ? between(0.7, 0.999) : between(0, 0.6);
        const double a = comet ? between(2, 20) : between(0.8, 3.5);
        const double i = between(0, comet ? 180 : 30);
        objects[k].name = std::string(comet ? "comet " : "asteroid ").append(std::to_string(k + 1));
        objects[k].state = stateFrom({e, a, i, between(0, 360), between(0, 360), between(0, 360)});
        objects[k].valid = true;
    }
    return objects;
}

}  // namespace orbits
