#include "Layout.h"

namespace eagle::command {
namespace {

class LayoutBuilder : public Layout {
public:
    LayoutBuilder(const Setup& setup, const io::TableReader* input) : setup_(setup), input_(input) {
        for (const Column& column : setup.description.columns) {
            if (feedOf(column) != Feed::Rows) continue;
            for (const std::string& heading : column.headings()) addHeading(column, heading);
        }
        ownVariables = variables.size();
        if (setup.description.kind == plugin::Kind::Ode) {
            from = addTime("from");
            to = addTime("to");
            if (!to && !setup.settings.setsOde("to"))
                misuse("--set", "the ODE needs an end; add --set to=TIME, or a column to");
            time = variables.size();
        }
        addResults();
        if (input_ != nullptr) addInputFields();
        std::ranges::copy(results(), std::back_inserter(added_));
        for (const std::size_t k : added_) addField({variables[k].heading, variables[k].type}, {k, false});
        fields.back() = {"status", std::nullopt, name(Status::StepTooSmall).size()};  // the longest
    }

private:
    struct Use {
        std::size_t variable;
        bool isUpdated;
    };

    std::optional<std::size_t> find(const std::string& name) const {
        return input_ != nullptr ? input_->find(name) : std::nullopt;
    }

    /// The variables that the run makes.
    std::vector<std::size_t> results() const {
        std::vector<std::size_t> all;
        for (std::size_t k = 0; k < variables.size(); ++k) {
            if (variables[k].isResult) all.push_back(k);
        }
        return all;
    }

    void addHeading(const Column& column, const std::string& heading) {
        variables.push_back({heading, column.type, std::nullopt, !isRead(column)});
        if (!isRead(column)) return;

        const bool fill = setup_.settings.find(heading).has_value();
        const std::optional<std::size_t> source = find(heading);
        if (fill && source) {
            misuse("--set " + heading, "the input has that column too; leave out the one or the other");
        } else if (fill && input_ == nullptr && setup_.description.hasStart) {
            misuse("--set " + heading, "the plugin's starting body makes that column");
        } else if (!fill && input_ == nullptr && !setup_.description.hasStart) {
            misuse("--samples", "the plugin has no starting body to make ", heading, "; use --input, or --set ",
                   heading, "=VALUE");
        } else if (source) {
            use(*source, isWritten(column));
        } else if (isWritten(column) || !fill) {
            added_.push_back(variables.size() - 1);
        }
    }

    /// Has the last variable read from a column of the input.
    void use(std::size_t column, bool isUpdated) {
        variables.back().source = column;
        const auto [earlier, isNew] = uses_.emplace(column, Use{variables.size() - 1, isUpdated});
        const std::string& other = variables[earlier->second.variable].heading;
        if (other == variables.back().heading) return;
        detail::fail("the input", "its column ", excerpt(input_->header()[column]), " cannot be both ", other, " and ",
                     variables.back().heading, "; it needs one for each");
    }

    std::optional<std::size_t> addTime(const std::string& name) {
        const std::optional<std::size_t> source = find(name);
        if (!source) return std::nullopt;
        if (setup_.settings.setsOde(name)) {
            note("--set ", name, " applies to every row; the input's column ", name, " is only copied");
            return std::nullopt;
        }
        variables.push_back({name, NumberType::Float64});
        use(*source, false);
        return variables.size() - 1;
    }

    void addResults() {
        for (const Variable& result : resultsOf(setup_.description)) {
            if (std::ranges::count(variables, result.heading, &Variable::heading) > 0) {
                detail::fail("the plugin", "its column ", result.heading,
                             " has the name of one that eagle run adds to the output; rename it");
            }
            variables.push_back(result);
        }
        status = variables.size() - 1;
    }

    /// The results of an earlier run make way for this one's. The user's own columns never do. With --restart,
    /// they are not read.
    void findReplaced() {
        const std::vector<std::string>& header = input_->header();
        const std::optional<std::size_t> steps = find("steps");
        const bool isEarlierOutput = steps && find("status");
        const bool isRespelled = isEarlierOutput && header[*steps] != "steps";
        const auto isThere = [&](std::size_t variable) {
            const std::string& heading = variables[variable].heading;
            if (isEarlierOutput && variable + 1 >= status) return true;
            return isRespelled ? find(heading).has_value() : std::ranges::count(header, heading) > 0;
        };
        // Every plugin writes steps and status, but only one like this writes all the other results.
        const bool isOwnOutput = isEarlierOutput && std::ranges::all_of(results(), isThere);
        continues = isOwnOutput && added_.empty() && !setup_.restarts;
        isGuarded = isEarlierOutput && input_->format() == io::Format::Csv;
        for (const std::size_t variable : results()) {
            const std::string& heading = variables[variable].heading;
            if (isOwnOutput || (isEarlierOutput && variable + 1 >= status)) {
                replaced.push_back(input_->column(heading));
                if (continues && variable != status) variables[variable].source = replaced.back();
            } else if (std::ranges::count(header, heading) > 0) {
                detail::fail("the input", "its column ", heading, " would be lost, as the run adds one of that name; ",
                             "rename or remove it");
            }
        }
    }

    /// A parameter is never read from the input.
    void checkParameter(const std::string& heading) const {
        if (const auto column = find(heading); !column || uses_.contains(*column)) return;
        const std::string clash = heading + " is a parameter, with one value for every row; the input's column ";
        if (!setup_.settings.find(heading))
            misuse("--set", clash, "would be ignored. Remove it, or add --set ", heading, "=VALUE");
        note(clash, "is only copied");
    }

    void addInputFields() {
        for (const Column& parameter : columnsOf(setup_.description, Feed::Set)) {
            for (const std::string& heading : parameter.headings()) checkParameter(heading);
        }
        findReplaced();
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
        field.name = variables[used.variable].heading;
        if (!used.isUpdated && input_->format() == io::Format::Npy) {
            carry(field, column, used.variable);
            return;
        }
        // A column that is only read keeps the digits that a float lacks.
        if (!used.isUpdated && variables[used.variable].type == NumberType::Float32) {
            used.variable = variables.size();
            variables.push_back({field.name, NumberType::Float64, column});
        }
        field.type = variables[used.variable].type;
        addField(field, {used.variable, false});
    }

    void carry(io::Field field, std::size_t column, std::optional<std::size_t> variable = std::nullopt) {
        field.name = std::string(unguarded(field.name));
        carried.push_back(column);
        addField(field, {variable, true});
    }

    void addField(const io::Field& field, Origin origin) {
        fields.push_back(field);
        origins.push_back(origin);
    }

    const Setup& setup_;
    const io::TableReader* input_;
    std::map<std::size_t, Use> uses_;  // by the input's column
    std::vector<std::size_t> added_;   // the variables that the output has and the input lacks
};

}  // namespace

std::vector<std::string> requiredHeadings(const Setup& setup) {
    std::vector<std::string> headings;
    for (const Column& column : setup.description.columns) {
        if (isRead(column)) std::ranges::copy(column.headings(), std::back_inserter(headings));
    }
    std::erase_if(headings, [&](const std::string& heading) { return setup.settings.find(heading).has_value(); });
    return headings;
}

Layout layoutOf(const Setup& setup, const io::TableReader* input) { return LayoutBuilder(setup, input); }

}  // namespace eagle::command
