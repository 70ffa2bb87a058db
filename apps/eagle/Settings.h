// Matches --set with what a plugin declares.
#pragma once

#include <eagle/ode/detail/Prepare.h>
#include <eagle/plugin/Description.h>

#include <map>

#include "Words.h"

namespace eagle::command {

using plugin::Column;
using plugin::Description;
using plugin::Role;

inline bool isRead(const Column& column) { return column.role == Role::State || column.role == Role::Input; }

inline std::pair<std::string, std::string> nameAndValue(std::string_view option, const std::string& argument) {
    const std::size_t sign = argument.find('=');
    if (sign == std::string::npos || sign + 1 == argument.size()) {
        misuse(option, excerpt(argument), " is not of the form NAME=", option == "--set" ? "VALUE" : "FILE");
    }
    return {argument.substr(0, sign), argument.substr(sign + 1)};
}

/// Those that --set takes.
inline std::vector<std::string> odeOptionsOf(const Description& description) {
    if (description.kind != plugin::Kind::Ode) return {};
    if (!description.adaptive) return {"from", "to", "step"};
    return {"from", "to", "relTol", "absTol", "firstStep", "largestStep"};
}

/// The values of --set: parameters, one value for a whole state or input column, and an ODE's options.
class Settings {
public:
    Settings(const Description& description, const std::vector<std::string>& arguments)
        : odeNames_(odeOptionsOf(description)) {
        for (const Column& column : description.columns) {
            if (column.role == Role::Parameter || isRead(column)) settable_.push_back(column);
        }
        for (const std::string& argument : arguments) {
            const auto [name, value] = nameAndValue("--set", argument);
            set(name, value);
        }
        if (!odeNames_.empty() && !description.adaptive && !setsOde("step")) {
            misuse("--set", "the plugin's method has a fixed step; add --set step=VALUE");
        }
    }

    /// What was set for one component of a column, which is named as in a table.
    std::optional<long double> find(const std::string& heading) const {
        const auto found = values_.find(heading);
        return found == values_.end() ? std::nullopt : std::optional(found->second);
    }

    /// A parameter's components, each as set or else by default.
    std::vector<long double> valueOf(const Column& parameter) const {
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

    /// All that was set, spelled in one way however it was typed.
    const std::map<std::string, std::string>& spellings() const { return spellings_; }

    bool setsOde(const std::string& name) const { return ode_.contains(name); }

    ode::Options odeOptions() const {
        ode::Options options;
        const auto take = [&](const char* name, auto& option) {
            if (setsOde(name)) option = ode_.at(name).front();
        };
        take("from", options.from);
        take("to", options.to);
        take("relTol", options.relTol);
        take("firstStep", options.firstStep);
        take("largestStep", options.largestStep);
        take("step", options.step);
        if (setsOde("absTol")) options.absTol = ode_.at("absTol");
        return options;
    }

private:
    void set(const std::string& name, const std::string& value) {
        const std::string option = "--set " + name;
        const bool isOde = std::ranges::count(odeNames_, name) > 0;
        for (const Column& column : settable_) {
            std::vector<std::string> headings = column.headings();
            if (name != column.name && std::ranges::count(headings, name) == 0) continue;
            if (isOde) misuse(option, "it is both the plugin's column and an ODE option; rename the column");
            if (name != column.name) headings = {name};
            const std::vector<std::string> parts = headings.size() > 1 ? split(value, ',') : std::vector{value};
            if (parts.size() != headings.size()) {
                misuse(option, "it takes ", headings.size(), " values with commas between, not ", parts.size());
            }
            for (std::size_t k = 0; k < parts.size(); ++k) {
                const bool isNew = values_.emplace(headings[k], numberIn(option, parts[k], column.type)).second;
                if (!isNew) misuse(option, headings[k], " is set twice");
                spellings_[headings[k]] = spelled(values_[headings[k]], column.type);
            }
            return;
        }
        if (!isOde) failForUnknown(name);
        if (setsOde(name)) misuse(option, name, " is set twice");
        for (const std::string& part : name == "absTol" ? split(value, ',') : std::vector{value}) {
            ode_[name].push_back(static_cast<double>(numberIn(option, part, NumberType::Float64)));
            spellings_[name] += (ode_[name].size() > 1 ? "," : "") + spelled(ode_[name].back(), NumberType::Float64);
        }
    }

    [[noreturn]] void failForUnknown(const std::string& name) const {
        std::vector<std::string> known = odeNames_;
        for (const Column& column : settable_) {
            if (column.role == Role::Parameter) known.push_back(column.name);
        }
        misuse("--set", "the plugin has no parameter ", excerpt(name), "; it has ", joined(known));
    }

    std::vector<Column> settable_;
    std::vector<std::string> odeNames_;
    std::map<std::string, long double> values_;
    std::map<std::string, std::vector<double>> ode_;
    std::map<std::string, std::string> spellings_;
};

/// The solver's own checks of the span, step and tolerances, but as a fault of the command line, and before any work.
inline void checkOdeOptions(const Description& description, const Settings& settings) {
    ode::Options options = settings.odeOptions();
    if (!settings.setsOde("to")) options.to = options.from;  // each row has its own
    const Column& state = plugin::detail::stateOf(description);
    const auto checkAs = [&]<class Real>(Real /*example*/) {
        ode::detail::OptionChecks<Real>(options).span(0, description.stops);
        ode::detail::pacingFor<Real>(options, description.method.c_str(), description.adaptive,
                                     plugin::detail::widthOf(state));
    };
    try {
        state.type == NumberType::Float32 ? checkAs(float{}) : checkAs(double{});
    } catch (const Error& error) {
        const std::string_view message = error.what();
        misuse("--set", message.substr(message.find(": ") + 2));
    }
}

}  // namespace eagle::command
