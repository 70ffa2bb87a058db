// How the command supplies each kind of column. No other file of the command names a role.
#pragma once

#include <eagle/plugin/Description.h>

namespace eagle::command {

using plugin::Column;
using plugin::Description;

/// Where a column's values come from or go to: the rows, or an option of that name.
enum class Feed : std::uint8_t { Rows, Set, Table, Tally, Records, Stack, Seed, Nothing };

inline Feed feedOf(const Column& column) {
    using plugin::detail::Takes;
    if (column.role == plugin::Role::Random) return Feed::Seed;
    if (column.role == plugin::Role::Tally) return Feed::Tally;
    if (column.role == plugin::Role::Records) return Feed::Records;
    if (column.role == plugin::Role::Stack) return Feed::Stack;
    if (plugin::detail::isLookup(column)) return Feed::Table;
    const Takes takes = plugin::detail::traitsOf(column.role).takes;
    if (takes == Takes::Value) return Feed::Set;
    return takes == Takes::Array ? Feed::Rows : Feed::Nothing;
}

/// Whether the plugin reads or writes the column in each row.
inline bool isRead(const Column& c) { return feedOf(c) == Feed::Rows && plugin::detail::traitsOf(c.role).reads; }
inline bool isWritten(const Column& c) { return feedOf(c) == Feed::Rows && plugin::detail::traitsOf(c.role).writes; }

/// Whether a sample has state in the column that no table holds.
inline bool isUnstored(const Column& c) {
    return feedOf(c) == Feed::Stack || (feedOf(c) == Feed::Set && plugin::detail::traitsOf(c.role).writes);
}

inline std::vector<Column> columnsOf(const Description& description, Feed feed) {
    std::vector<Column> columns = description.columns;
    std::erase_if(columns, [&](const Column& column) { return feedOf(column) != feed; });
    return columns;
}

/// What --records can name: the records columns, or an ODE's logs, which are log0, log1 and so on.
inline std::vector<Column> recordsOf(const Description& description) {
    std::vector<Column> columns = columnsOf(description, Feed::Records);
    for (int k = 0; k < description.logs; ++k) {
        const Column& state = plugin::detail::stateOf(description);
        columns.push_back({.name = "log" + std::to_string(k),
                           .role = plugin::Role::Records,
                           .fields = {{"time"}, {state.name, state.type, state.components}}});
    }
    return columns;
}

}  // namespace eagle::command
