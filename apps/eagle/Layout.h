// Decides where each of a plugin's columns comes from, and what the output holds.
#pragma once

#include <eagle/io.h>

#include "Settings.h"

namespace eagle::command {

/// One number for each row: a component of a plugin's column, an ODE's time, or a result such as the steps.
struct Lane {
    std::string heading;
    NumberType type;
    std::optional<std::size_t> source = std::nullopt;  ///< the input's column
    bool isResult = false;                             ///< whether the run makes it, though an earlier one may have too
    bool isCount = false;                              ///< of steps, which add up over runs
};

/// Text as it was before a TableWriter guarded it against spreadsheets.
inline std::string_view unguarded(std::string_view cell) {
    return cell.starts_with('\'') && io::detail::looksLikeFormula(cell.substr(1)) ? cell.substr(1) : cell;
}

/// What a run adds to the plugin's own columns. The last is the status.
inline std::vector<Lane> resultsOf(const Description& description) {
    const auto count = [](const char* name) { return Lane{name, NumberType::UInt32, std::nullopt, true, true}; };
    std::vector<Lane> results;
    if (description.kind == plugin::Kind::Ode) {
        results = {{"time", description.timeType, std::nullopt, true}, count("accepted"), count("rejected")};
    }
    results.insert(results.end(), {count("steps"), {"status", NumberType::UInt8, std::nullopt, true}});
    return results;
}

class Layout {
public:
    /// The columns that the input must have.
    static std::vector<std::string> required(const Description& description, const Settings& settings) {
        std::vector<std::string> headings;
        for (const Column& column : description.columns) {
            if (isRead(column)) std::ranges::copy(column.headings(), std::back_inserter(headings));
        }
        std::erase_if(headings, [&](const std::string& heading) { return settings.find(heading).has_value(); });
        return headings;
    }

    /// Without an input, the samples are generated. With `restarts`, an earlier output is an input like any other.
    Layout(const Description& description, const Settings& settings, const io::TableReader* input,
           bool restarts = false)
        : input_(input) {
        for (const Column& column : description.columns) {
            for (const std::string& heading : column.headings()) addHeading(description, settings, column, heading);
        }
        ownLanes = lanes.size();
        if (description.kind == plugin::Kind::Ode) {
            from = addTime(settings, "from");
            to = addTime(settings, "to");
            if (!to && !settings.setsOde("to"))
                misuse("--set", "the ODE needs an end; add --set to=TIME, or a column to");
        }
        addResults(description);
        if (input_ != nullptr) addInputFields(restarts);
        for (const std::size_t lane : appended_) addField({lanes[lane].heading, lanes[lane].type}, {lane, false});
        fields.back() = {"status", std::nullopt, name(Status::StepTooSmall).size()};  // the longest
    }

    std::vector<Lane> lanes;
    std::size_t ownLanes = 0;  ///< the plugin's, which come first
    std::optional<std::size_t> from;
    std::optional<std::size_t> to;
    std::optional<std::size_t> time;  ///< an ODE's result
    std::size_t statusLane = 0;
    std::size_t stepsLane() const { return statusLane - 1; }

    bool continues = false;  ///< whether the input is this plugin's output, whose results are then read too
    bool isGuarded = false;  ///< whether it is any plugin's output in CSV

    /// Where a field of the output comes from. A column that is read may still pass through as it was stored.
    struct Origin {
        std::optional<std::size_t> lane;
        bool isCarried;
    };

    std::vector<io::Field> fields;      ///< the output's; the last is the status
    std::vector<Origin> origins;        ///< each field's
    std::vector<std::size_t> replaced;  ///< the input's that hold earlier results; the last is the status
    std::vector<std::size_t> carried;   ///< the input's columns that pass through

private:
    struct Use {
        std::size_t lane;
        bool isUpdated;
    };

    std::optional<std::size_t> find(const std::string& name) const {
        return input_ != nullptr ? input_->find(name) : std::nullopt;
    }

    void addHeading(const Description& description, const Settings& settings, const Column& column,
                    const std::string& heading) {
        const std::optional<long double> fill = settings.find(heading);
        if (column.role == Role::Parameter) parameters_.emplace_back(heading, fill.has_value());
        if (column.role == Role::Output) outputs_.push_back(lanes.size());
        if (column.role == Role::Output || isRead(column))
            lanes.push_back({heading, column.type, std::nullopt, column.role == Role::Output});
        if (!isRead(column)) return;

        const std::optional<std::size_t> source = find(heading);
        if (fill && source) {
            misuse("--set " + heading, "the input has that column too; leave out the one or the other");
        } else if (fill && input_ == nullptr && description.hasStart) {
            misuse("--set " + heading, "the plugin's starting body makes that column");
        } else if (!fill && input_ == nullptr && !description.hasStart) {
            misuse("--samples", "the plugin has no starting body to make ", heading, "; use --input, or --set ",
                   heading, "=VALUE");
        } else if (source) {
            use(*source, column.role == Role::State);
        } else if (column.role == Role::State || !fill) {
            appended_.push_back(lanes.size() - 1);
        }
    }

    /// Has the last lane read from a column of the input.
    void use(std::size_t column, bool isUpdated) {
        lanes.back().source = column;
        const auto [earlier, isNew] = uses_.emplace(column, Use{lanes.size() - 1, isUpdated});
        const std::string& other = lanes[earlier->second.lane].heading;
        if (other == lanes.back().heading) return;
        detail::fail("the input", "its column ", excerpt(input_->header()[column]), " cannot be both ", other, " and ",
                     lanes.back().heading, "; it needs one for each");
    }

    std::optional<std::size_t> addTime(const Settings& settings, const std::string& name) {
        const std::optional<std::size_t> source = find(name);
        if (!source) return std::nullopt;
        if (settings.setsOde(name)) {
            note("--set ", name, " applies to every row; the input's column ", name, " is only copied");
            return std::nullopt;
        }
        lanes.push_back({name, NumberType::Float64});
        use(*source, false);
        return lanes.size() - 1;
    }

    void addResults(const Description& description) {
        const std::size_t firstResult = lanes.size();
        std::ranges::copy(resultsOf(description), std::back_inserter(lanes));
        statusLane = lanes.size() - 1;
        if (description.kind == plugin::Kind::Ode) time = firstResult;
        for (std::size_t lane = firstResult; lane < lanes.size(); ++lane) {
            outputs_.push_back(lane);
            if (std::ranges::count(lanes, lanes[lane].heading, &Lane::heading) == 1) continue;
            detail::fail("the plugin", "its column ", lanes[lane].heading,
                         " has the name of one that eagle run adds to the output; rename it");
        }
        appended_.insert(appended_.end(), outputs_.begin(), outputs_.end());
    }

    /// The results of an earlier run make way for this one's. The user's own columns never do.
    void findReplaced(bool restarts) {
        const std::vector<std::string>& header = input_->header();
        const std::optional<std::size_t> steps = find("steps");
        const bool isEarlierOutput = steps && find("status");
        const bool isRespelled = isEarlierOutput && header[*steps] != "steps";
        const auto isThere = [&](std::size_t lane) {
            const std::string& heading = lanes[lane].heading;
            if (isEarlierOutput && lane + 1 >= statusLane) return true;
            return isRespelled ? find(heading).has_value() : std::ranges::count(header, heading) > 0;
        };
        // Every plugin writes steps and status, but only one like this writes all the other results.
        const bool isOwnOutput = isEarlierOutput && std::ranges::all_of(outputs_, isThere);
        continues = isOwnOutput && appended_.size() == outputs_.size() && !restarts;
        isGuarded = isEarlierOutput && input_->format() == io::Format::Csv;
        for (const std::size_t lane : outputs_) {
            const std::string& heading = lanes[lane].heading;
            if (isOwnOutput || (isEarlierOutput && lane + 1 >= statusLane)) {
                replaced.push_back(input_->column(heading));
                if (continues && lane != statusLane) lanes[lane].source = replaced.back();
            } else if (std::ranges::count(header, heading) > 0) {
                detail::fail("the input", "its column ", heading, " would be lost, as the run adds one of that name; ",
                             "rename or remove it");
            }
        }
    }

    void addInputFields(bool restarts) {
        for (const auto& [heading, isSet] : parameters_) {
            if (const auto column = find(heading); !column || uses_.contains(*column)) continue;
            const std::string clash = heading + " is a parameter, with one value for every row; the input's column ";
            if (!isSet) misuse("--set", clash, "would be ignored. Remove it, or add --set ", heading, "=VALUE");
            note(clash, "is only copied");
        }
        findReplaced(restarts);
        for (std::size_t column = 0; column < input_->header().size(); ++column) {
            if (uses_.contains(column)) {
                addUsedField(column, uses_.at(column));
            } else if (std::ranges::count(replaced, column) == 0) {
                carry(input_->field(column), column);
            }
        }
    }

    /// However the input spelled a column that was read, the output has it as a clean file would.
    void addUsedField(std::size_t column, Use used) {
        io::Field field = input_->field(column);
        field.name = lanes[used.lane].heading;
        if (!used.isUpdated && input_->format() == io::Format::Npy) {
            carry(field, column, used.lane);
            return;
        }
        if (!used.isUpdated &&
            lanes[used.lane].type == NumberType::Float32) {  // it keeps the digits that a float lacks
            used.lane = lanes.size();
            lanes.push_back({field.name, NumberType::Float64, column});
        }
        field.type = lanes[used.lane].type;
        addField(field, {used.lane, false});
    }

    void carry(io::Field field, std::size_t column, std::optional<std::size_t> lane = std::nullopt) {
        if (isGuarded) field.name = std::string(unguarded(field.name));
        carried.push_back(column);
        addField(field, {lane, true});
    }

    void addField(const io::Field& field, Origin origin) {
        fields.push_back(field);
        origins.push_back(origin);
    }

    const io::TableReader* input_;
    std::map<std::size_t, Use> uses_;                       // by the input's column
    std::vector<std::pair<std::string, bool>> parameters_;  // each heading, and whether it is set
    std::vector<std::size_t> outputs_;                      // the lanes that the run makes
    std::vector<std::size_t> appended_;                     // those, after the others that the input lacks
};

}  // namespace eagle::command
