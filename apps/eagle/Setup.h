// What every rank knows of a run from the command line and the plugin alone.
//
// In the command, `Setup` holds what the options and the plugin say, and `Roles.h` alone knows which option feeds which
// kind of column. Rank 0 works out a `Layout`, reads `Rows` and writes the `Outputs`. Every rank has a runner for the
// plugin, and `Records.cpp` finds the room for its chunks' records. Only `Kernels.cpp` goes to nvcc.
#pragma once

#include <map>

#include "Roles.h"
#include "Statuses.h"
#include "Words.h"

namespace eagle::command {

/// Those that --set takes.
std::vector<std::string> odeOptionsOf(const Description& description);

/// The values of --set: parameters, one value for a whole state or input column, and an ODE's options.
class Settings {
public:
    Settings(const Description& description, const std::vector<std::string>& arguments);

    /// What was set for one component of a column, which is named as in a table.
    std::optional<long double> find(const std::string& heading) const;

    /// A parameter's components, each as set or else by default.
    std::vector<long double> valueOf(const Column& parameter) const;

    bool setsOde(const std::string& name) const { return ode.contains(name); }
    double odeOption(const std::string& name) const { return setsOde(name) ? ode.at(name)[0] : 0; }

    std::map<std::string, std::vector<double>> ode;
    std::map<std::string, std::string> spellings;  ///< all that was set, spelled in one way however it was typed

private:
    void set(const Description& description, const std::string& name, const std::string& value);
    bool setColumn(const Column& column, const std::string& name,
                   const std::string& value);  // false if it is not named

    std::map<std::string, long double> values_;
};

/// One number for each row: a component of a plugin's column, an ODE's time, or a result such as the steps.
struct Variable {
    std::string heading;
    NumberType type;
    std::optional<std::size_t> source = std::nullopt;  ///< the input's column
    bool isResult = false;                             ///< whether the run makes it, though an earlier one may have too
    bool isCount = false;                              ///< of steps, which add up over runs
};

/// What a run adds to the plugin's own columns. The last is the status.
std::vector<Variable> resultsOf(const Description& description);

/// The blocks of a chunk on its way to the plugin. Any may be empty.
struct InputBlock {
    static constexpr std::size_t from = 0, to = 1;   ///< an ODE's times
    static constexpr std::size_t listed = 2;         ///< unless all rows run: how many do, then which, then padding
    static constexpr std::size_t draws = 3;          ///< for rows that go on, where their random streams start
    static constexpr std::size_t firstVariable = 4;  ///< then one for each of the plugin's own variables
};

struct Setup {
    Setup(const RunRequest& asked, Description declared);

    bool writes(const Column& column) const { return isWritten(column) || (starts && isRead(column)); }

    /// A finished chunk has a block with its StatusCounts, then one with the statistics of each of so many written
    /// variables, and then, if there is an output, the values of all of them. Those of appendRecords follow.
    std::size_t summarised() const { return samples ? written.size() - 1 : 0; }
    std::size_t firstRecordsBlock() const { return 1 + summarised() + (request.output ? written.size() : 0); }

    const RunRequest& request;
    Description description;
    Settings settings;
    std::map<std::string, std::string> tables;    ///< each column's file
    std::map<std::string, std::string> tallies;   ///< the same for those that are kept
    std::map<std::string, std::string> records;   ///< likewise
    std::map<std::string, std::uint64_t> depths;  ///< of the stacks that --stack names
    std::optional<std::uint64_t> samples;
    std::optional<std::uint64_t> chunk;
    std::uint64_t seed;
    std::uint32_t maxSteps;
    Goal goal;
    bool starts;                    ///< whether the starting body makes the samples
    bool restarts = false;          ///< whether the results that an input has are passed over
    std::vector<Variable> written;  ///< by the run; the last is the status
};

}  // namespace eagle::command
