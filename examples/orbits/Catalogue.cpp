#include "Catalogue.h"

#include <eagle/io/Totals.h>

#include <map>
#include <random>

#include "OrbitReader.h"

namespace orbits {
namespace {

// Best first. The Minor Planet Center leaves Name empty until an object has one.
std::vector<std::size_t> nameColumns(const TableReader& table) {
    std::vector<std::size_t> columns;
    for (const char* name : {"full_name", "designation_and_name", "object", "name", "principal_desig", "pdes"}) {
        for (std::size_t k = 0; k < table.header().size(); ++k) {
            if (plainName(table.header()[k]) == name) columns.push_back(k);
        }
    }
    return columns;
}

Column totalsLabel(const TableReader& table, const std::vector<std::size_t>& names) {
    for (const std::size_t column : names) {
        if (eagle::io::labelsTotal(table.text(column))) return column;
    }
    return eagle::io::labelsTotal(table.text(0)) ? Column(0) : std::nullopt;
}

}  // namespace

std::vector<Object> readCatalogue(const std::string& path, std::ostream& log, const eagle::io::ReadOptions& options) {
    TableReader table(path, {"e"}, options);  // the only heading that all catalogues share
    OrbitReader orbit(table);
    const std::vector<std::size_t> names = nameColumns(table);

    std::vector<Object> objects;
    std::map<Note, std::vector<std::size_t>> notedRows;
    while (table.next()) {
        if (const Column label = totalsLabel(table, names)) {
            log << "orbits: " + table.describe(*label) + " labels a total, which is left out\n";
            continue;
        }
        Object& object = objects.emplace_back();
        for (const std::size_t column : names) {
            if (object.name.empty() && isGiven(table, column)) object.name = table.text(column);
        }
        try {
            const Start start = orbit.read();
            object.state = start.state;
            object.epoch = start.epoch;
            object.valid = true;
            for (const Note& note : start.notes) notedRows[note].push_back(objects.size());
        } catch (const eagle::Error& error) {
            log << "orbits: " + std::string(error.what()) + " (row " + std::to_string(objects.size()) +
                       " is invalid)\n";
        }
    }
    orbit.finish();

    for (const std::string& note : table.notes()) log << "orbits: " << note << '\n';
    for (const auto& [note, rows] : notedRows) {
        log << "orbits: " << note.first << " in " << rows.size() << " of " << objects.size() << " rows, first in row "
            << rows.front() << "; " << note.second << '\n';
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
