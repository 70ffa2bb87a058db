#include "Results.h"

#include <iomanip>
#include <map>

namespace orbits {

eagle::io::TableWriter openResults(const std::string& path) {
    using enum eagle::NumberType;
    std::vector<eagle::io::Field> fields{{"row", UInt64}, {"name"}, {"status"}};
    for (const char* name : {"days", "x", "y", "z", "vx", "vy", "vz"}) fields.push_back({name, Float64});
    fields.push_back({"steps", UInt32});
    return {path, fields, std::nullopt};
}

void writeResults(eagle::io::TableWriter& table, const std::vector<Object>& objects) {
    std::size_t row = 0;
    for (const Object& object : objects) {
        const auto measure = [&](double value) { object.valid ? table.number(value) : table.text(""); };
        table.number(++row).text(object.name).text(object.status);
        measure(object.days);
        for (const double value : object.state) measure(value);
        table.number(object.steps).endRow();
    }
    table.commit();
}

void printSummary(std::ostream& out, const std::vector<Object>& objects, double seconds) {
    std::map<std::string, std::size_t> counts;
    std::uint64_t steps = 0;
    for (const Object& object : objects) {
        ++counts[object.status];
        steps += object.steps;
    }
    for (const auto& [status, count] : counts) out << "  " << status << ": " << count << '\n';
    out << std::fixed << std::setprecision(3) << "time: " << seconds << " s for " << steps << " steps, "
        << std::setprecision(0) << (steps > 0 ? steps / seconds : 0) << " steps a second\n";
}

}  // namespace orbits
