#include "Setup.h"

#include <eagle/run/MaxSteps.h>

namespace eagle::command {
namespace {

std::pair<std::string, std::string> nameAndValue(std::string_view option, const std::string& argument) {
    const std::size_t sign = argument.find('=');
    if (sign == std::string::npos || sign + 1 == argument.size()) {
        const char* value = "FILE";
        if (option == "--set") value = "VALUE";
        if (option == "--stack") value = "DEPTH";
        misuse(option, excerpt(argument), " is not of the form NAME=", value);
    }
    return {argument.substr(0, sign), argument.substr(sign + 1)};
}

/// What an option such as --table gives for each of these columns that it names.
std::map<std::string, std::string> valuesFor(const std::vector<Column>& columns, const std::string& kind,
                                             const std::vector<std::string>& arguments) {
    const std::string option = "--" + kind;
    std::vector<std::string> known(columns.size());
    std::ranges::transform(columns, known.begin(), &Column::name);
    std::map<std::string, std::string> values;
    for (const std::string& argument : arguments) {
        const auto [column, value] = nameAndValue(option, argument);
        if (std::ranges::count(known, column) == 0) {
            misuse(option, "the plugin has no ", kind, ' ', excerpt(column), "; it has ", joined(known));
        }
        if (!values.emplace(column, value).second) misuse(option, column, " is given twice");
    }
    for (const std::string& column : known) {
        if (values.contains(column) || kind == "stack") continue;
        if (kind == "table") misuse(option, "the plugin needs a table; add --table ", column, "=FILE");
        note("the ", kind, ' ', column, kind == "records" ? " are" : " is", " not kept; add ", option, ' ', column,
             "=FILE");
    }
    return values;
}

}  // namespace

std::vector<std::string> odeOptionsOf(const Description& description) {
    if (description.kind != plugin::Kind::Ode) return {};
    if (!description.adaptive) return {"from", "to", "step"};
    return {"from", "to", "relTol", "absTol", "firstStep", "largestStep"};
}

Settings::Settings(const Description& description, const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) {
        const auto [name, value] = nameAndValue("--set", argument);
        set(description, name, value);
    }
    if (description.kind == plugin::Kind::Ode && !description.adaptive && !setsOde("step")) {
        misuse("--set", "the plugin's method has a fixed step; add --set step=VALUE");
    }
}

std::optional<long double> Settings::find(const std::string& heading) const {
    const auto found = values_.find(heading);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<long double> Settings::valueOf(const Column& parameter) const {
    std::vector<long double> value;
    for (const std::string& heading : parameter.headings()) {
        const std::optional<long double> given = find(heading);
        if (!given && parameter.defaultValue.empty()) {
            misuse("--set", "the parameter ", parameter.name, " has no default; add --set ", heading, "=VALUE");
        }
        value.push_back(given ? *given : parameter.defaultValue[value.size()]);
    }
    return value;
}

bool Settings::setColumn(const Column& column, const std::string& name, const std::string& value) {
    std::vector<std::string> headings = column.headings();
    if (name != column.name && std::ranges::count(headings, name) == 0) return false;
    if (name != column.name) headings = {name};
    const std::string option = "--set " + name;
    const std::vector<std::string> parts = headings.size() > 1 ? split(value, ',') : std::vector{value};
    if (parts.size() != headings.size()) {
        misuse(option, "it takes ", headings.size(), " values with commas between, not ", parts.size());
    }
    for (std::size_t k = 0; k < parts.size(); ++k) {
        const bool isNew = values_.emplace(headings[k], numberIn(option, parts[k], column.type)).second;
        if (!isNew) misuse(option, headings[k], " is set twice");
        spellings[headings[k]] = spelled(values_[headings[k]], column.type);
    }
    return true;
}

void Settings::set(const Description& description, const std::string& name, const std::string& value) {
    const std::string option = "--set " + name;
    std::vector<std::string> known = odeOptionsOf(description);
    const bool isOde = std::ranges::count(known, name) > 0;
    for (const Column& column : description.columns) {
        const bool isParameter = feedOf(column) == Feed::Set;
        if (isParameter) known.push_back(column.name);
        if ((!isParameter && !isRead(column)) || !setColumn(column, name, value)) continue;
        if (isOde) misuse(option, "it is both the plugin's column and an ODE option; rename the column");
        return;
    }
    if (!isOde) misuse("--set", "the plugin has no parameter ", excerpt(name), "; it has ", joined(known));
    if (setsOde(name)) misuse(option, name, " is set twice");
    for (const std::string& part : name == "absTol" ? split(value, ',') : std::vector{value}) {
        ode[name].push_back(static_cast<double>(numberIn(option, part, NumberType::Float64)));
        spellings[name] += (ode[name].size() > 1 ? "," : "") + spelled(ode[name].back(), NumberType::Float64);
    }
}

std::vector<Variable> resultsOf(const Description& description) {
    const auto count = [](const char* name) { return Variable{name, NumberType::UInt32, std::nullopt, true, true}; };
    std::vector<Variable> results;
    if (description.kind == plugin::Kind::Ode) {
        results = {{"time", description.timeType, std::nullopt, true}, count("accepted"), count("rejected")};
    }
    results.insert(results.end(), {count("steps"), {"status", NumberType::UInt8, std::nullopt, true}});
    return results;
}

Setup::Setup(const RunRequest& asked, Description declared)
    : request(asked),
      description(std::move(declared)),
      settings(description, request.sets),
      tables(valuesFor(columnsOf(description, Feed::Table), "table", request.tables)),
      tallies(valuesFor(columnsOf(description, Feed::Tally), "tally", request.tallies)),
      records(valuesFor(recordsOf(description), "records", request.records)),
      samples(countIn("--samples", request.samples, 0, INT64_MAX)),
      chunk(countIn("--chunk", request.chunk, 1, INT32_MAX)),
      seed(countIn("--seed", request.seed).value_or(0)),
      maxSteps(countIn("--max-steps", request.maxSteps, 1, UINT32_MAX).value_or(MaxSteps::byDefault)),
      goal{request.maxSteps.has_value()},
      starts(samples && description.hasStart) {
    for (const Column& column : columnsOf(description, Feed::Seed)) {
        if (column.generator != Generator::Sobol) continue;
        detail::fail("run", "column \"", column.name, "\" takes a Sobol, which only a C++ or Python program can give");
    }
    for (const auto& [name, depth] : valuesFor(columnsOf(description, Feed::Stack), "stack", request.stacks))
        depths[name] = countIn("--stack", depth, 1, INT32_MAX).value_or(0);
    for (const Column& column : description.columns) {
        if (feedOf(column) == Feed::Set) settings.valueOf(column);  // to complain before waiting for a pipe
        if (!writes(column)) continue;
        for (const std::string& heading : column.headings()) written.push_back({heading, column.type});
    }
    std::ranges::copy(resultsOf(description), std::back_inserter(written));
}

}  // namespace eagle::command
