#include "Options.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "SolarSystem.h"

namespace orbits {
namespace {

CLI::Validator numberThat(const std::string& requirement, bool (*accept)(double)) {
    const auto complaint = [=](const std::string& text) {
        char* end = nullptr;
        const double value = std::strtod(text.c_str(), &end);
        return !text.empty() && *end == '\0' && accept(value) ? "" : '"' + text + "\" is not " + requirement;
    };
    return {complaint, ""};
}

}  // namespace

Options parseOptions(int argc, char** argv) {
    Options options;
    CLI::App app("Follows asteroids and comets under the pull of the Sun and Jupiter.", "orbits");
    const auto addText = [&](const std::string& name, std::optional<std::string>& text, const std::string& help) {
        app.add_option_function<std::string>(name, [&text](const std::string& given) { text = given; }, help);
    };
    addText("catalogue", options.catalogue,
            "A table (CSV or .npy) from JPL or the Minor Planet Center, with the columns e, i, om or node, w or peri, "
            "and either a and ma (or M) or q and tp; - is standard input. Without one, a population is generated");
    app.add_option("--columns", options.reading.columns, "The names of a catalogue that has no header, as e,a,i")
        ->delimiter(',')
        ->allow_extra_args(false);
    const auto setDecimal = [&](const std::string& mark) { options.reading.decimal = mark.front(); };
    app.add_option_function<std::string>("--decimal", setDecimal, "The decimal mark; the other groups thousands")
        ->check(CLI::IsMember({".", ","}));
    addText("--output", options.output, "Where to write each row's final state (CSV, or .npy); - is standard output");
    app.add_option("--years", options.years, "Years of 365.25 days from each row's epoch; negative runs backwards")
        ->capture_default_str()
        ->check(numberThat("a finite number of years", [](double years) { return std::isfinite(years * year); }));
    app.add_option("--tolerance", options.tolerance, "The relative and absolute error allowed in a step")
        ->capture_default_str()
        ->check(numberThat("a number above 0 and below 1", [](double error) { return error > 0 && error < 1; }));
    addText("--device", options.device, "cpu, cuda or cuda:N; by default a GPU if there is one");
    app.footer("Exit status: 0 after a run, even with invalid rows; 1 if it failed; 2 for a bad command line.");

    try {
        app.parse(argc, argv);
        std::error_code absent;
        if (options.catalogue && options.output &&
            std::filesystem::equivalent(*options.catalogue, *options.output, absent)) {
            throw CLI::ValidationError("--output", "is the catalogue itself, whose elements would be lost");
        }
    } catch (const CLI::ParseError& error) {
        std::exit(app.exit(error) == 0 ? 0 : 2);
    }
    return options;
}

}  // namespace orbits
