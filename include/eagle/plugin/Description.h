// What a plugin declares, as a program that loads it sees it.
#pragma once

#include <eagle/core/NumberType.h>
#include <eagle/plugin/Role.h>
#include <eagle/random/Generator.h>
#include <eagle/random/TallyOptions.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace eagle::plugin {

/// A named part of a record.
struct Field {
    std::string name;                       ///< its name
    NumberType type = NumberType::Float64;  ///< the type of its numbers
    int components = 0;                     ///< of a Vec; 0 for a plain number

    /// Its names in a table: `name`, or for a Vec `name0`, `name1` and so on.
    std::vector<std::string> headings() const;

    /// Compares the name, the type and the components.
    bool operator==(const Field&) const = default;
};

/// One column, as the plugin declares it.
struct Column {
    std::string name;                       ///< the name by which it is bound
    Role role = Role::State;                ///< what it is for
    NumberType type = NumberType::Float64;  ///< the type of its numbers
    int components = 0;                     ///< of a Vec, or a row's length; 0 for a plain number

    /// A parameter's, by component; empty if it has none. A long double holds every NumberType exactly.
    std::vector<long double> defaultValue{};

    // The block of settings, which a tally has.
    std::size_t bins = 0;  ///< a tally's number of bins
    TallyOptions tally{};  ///< a tally's resolution and batches

    Generator generator = Generator::Philox;  ///< a random column's
    std::size_t depth = 0;                    ///< a stack's
    std::vector<Field> fields{};              ///< of records whose rows have several, or a name of their own

    /// Its names in a table: `name`, or for a Vec or a row `name0`, `name1` and so on.
    std::vector<std::string> headings() const { return Field{name, type, components}.headings(); }
};

/// What a plugin declares: how it runs, and its columns.
struct Description {
    Kind kind = Kind::Once;       ///< how it runs
    std::vector<Column> columns;  ///< in the order of the body's parameters
    bool hasStart = false;        ///< whether it can make its samples' starting state

    // An ODE's.
    std::string method{};   ///< the name of an ODE's method
    bool adaptive = false;  ///< whether the method takes tolerances, or else a step
    bool stops = false;     ///< whether it has an event or a stop rule, so that its span may be infinite
    NumberType timeType = NumberType::Float64;  ///< of an ODE's times; in abi 1, that of the state
    int logs = 0;                               ///< how many of its events and schedules are logged
    std::optional<int> observed{};              ///< the components of what it saves, if that is not its state
};

/// The name that a manifest has for a kind, a role or a generator, such as "until-done" or "parameter".
std::string_view name(Kind kind);
std::string_view name(Role role);
std::string_view name(Generator generator);

namespace detail {

inline constexpr std::array<std::string_view, 3> generatorNames{"philox", "xoshiro", "sobol"};

inline const RoleTraits& traitsOf(const Column& column) { return traitsOf(column.role); }

/// How many numbers one value has.
template <class ColumnOrField> std::size_t widthOf(const ColumnOrField& of) {
    return of.components == 0 ? 1 : of.components;
}

/// A check is a table whose name is this and a message. It takes no binding and is empty, and a lookup in it raises the
/// message.
inline constexpr std::string_view checkPrefix = "error: ";

inline bool isCheck(const Column& column) { return column.role == Role::Table && column.name.starts_with(checkPrefix); }

/// Whether it is a table that the caller fills.
inline bool isLookup(const Column& column) { return column.role == Role::Table && !isCheck(column); }

inline bool isStiff(const Description& description) {
    return description.method == "Rosenbrock43" || description.method == "Rodas5P";
}

/// The one state column of an ODE.
const Column& stateOf(const Description& description);

}  // namespace detail
}  // namespace eagle::plugin
