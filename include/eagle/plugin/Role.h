// What a plugin does, and the table that says what each of its columns is for. The loader, the command and the Python
// package all read that table. The enums' values are fixed, since plugins store them.
#pragma once

#include <eagle/core/NumberType.h>

namespace eagle::plugin {

/// How a plugin runs.
enum class Kind : stl::uint8_t {
    Once,       ///< once for each sample, as under forEach
    UntilDone,  ///< until each sample is done, as under runUntilDone
    Ode         ///< as under ode::solve
};

/// What a column is for. Each has a function of the same name that declares it.
enum class Role : stl::uint8_t {
    State,      ///< the sample's own value, to read and write
    Input,      ///< the sample's own value, read-only
    Output,     ///< the sample's own value, which starts at zero
    Parameter,  ///< one value for all samples
    Table,      ///< a read-only array to index
    Index,      ///< the sample's index in the whole ensemble
    Random,     ///< the sample's random stream
    Tally,      ///< bins to add into
    Local,      ///< a variable of the sample's own, which is not stored
    Row,        ///< the sample's own numbers, to index
    InputRow,   ///< the same, read-only
    Records,    ///< rows to append
    Stack       ///< the sample's own stack
};

namespace detail {

// Both a plugin's declaration and its loader check these limits.
inline constexpr unsigned maxColumns = 512;
inline constexpr int maxComponents = 1024;
inline constexpr int maxRowLength = 1 << 24;

/// What the caller binds to a column.
enum class Takes : stl::uint8_t {
    Array,    // with an element for each sample
    Value,    // one number or Vec for all samples, or a Scalar
    Table,    // an array of any length
    Nothing,  // the library supplies it
    Handle,   // an object of the role's own type, such as a Random
};

struct RoleTraits {
    const char* name;  // in a manifest and in Python; the function that declares such a column has it too
    Takes takes;
    bool perSample = false;    // what is bound has an entry for each sample, and so says how many there are
    bool reads = false;        // the body sees what the caller has put there
    bool writes = false;       // the body may change it
    bool atStart = false;      // the starting body gets it, and may write it if it is an array
    bool inOde = false;        // an ODE's system may take it after its state
    bool faults = false;       // a sample can raise a fault through it
    bool hasSettings = false;  // its declaration has the block of settings: bins, resolution and batches
    bool isIndexed = false;    // its components stay in memory, and the body indexes them
};

/// In the order of Role.
inline constexpr RoleTraits roles[] = {
    {.name = "state", .takes = Takes::Array, .perSample = true, .reads = true, .writes = true, .atStart = true},
    {.name = "input", .takes = Takes::Array, .perSample = true, .reads = true, .atStart = true, .inOde = true},
    {.name = "output", .takes = Takes::Array, .perSample = true, .writes = true},
    {.name = "parameter", .takes = Takes::Value, .reads = true, .atStart = true, .inOde = true},
    {.name = "table", .takes = Takes::Table, .reads = true, .atStart = true, .inOde = true, .faults = true},
    {.name = "index", .takes = Takes::Nothing, .inOde = true},
    {.name = "random", .takes = Takes::Handle, .perSample = true, .reads = true, .writes = true},
    {.name = "tally", .takes = Takes::Handle, .writes = true, .hasSettings = true},
    // begin: local
    {.name = "local", .takes = Takes::Value, .reads = true, .writes = true},
    // end: local
    {.name = "row",
     .takes = Takes::Array,
     .perSample = true,
     .reads = true,
     .writes = true,
     .atStart = true,
     .faults = true,
     .isIndexed = true},
    {.name = "inputRow",
     .takes = Takes::Array,
     .perSample = true,
     .reads = true,
     .atStart = true,
     .inOde = true,
     .faults = true,
     .isIndexed = true},
    {.name = "records", .takes = Takes::Handle, .perSample = true, .writes = true, .faults = true},
    {.name = "stack", .takes = Takes::Handle, .writes = true, .faults = true},
};

#ifndef __CUDACC_RTC__
constexpr const RoleTraits& traitsOf(Role role) { return roles[static_cast<int>(role)]; }
#endif

/// A number that stands for a plugin's kind and its columns' types, by which two compilers' views of it are compared.
struct Signature {
    stl::uint64_t value;

    EAGLE_HD constexpr Signature(bool untilDone, bool hasStart) : value(1 + 2 * int{untilDone} + 4 * int{hasStart}) {}

    EAGLE_HD constexpr void add(Role role, NumberType type, int components) {
        constexpr stl::uint64_t prime = 0x100000001B3;
        value = ((value * prime + static_cast<int>(role)) * prime + static_cast<int>(type)) * prime + components;
    }
};

}  // namespace detail
}  // namespace eagle::plugin
