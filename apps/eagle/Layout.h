// Decides where each of a plugin's columns comes from, and what the output holds.
#pragma once

#include <eagle/io/TableReader.h>

#include "Setup.h"

namespace eagle::command {

struct Layout {
    std::vector<Variable> variables;
    std::size_t ownVariables = 0;  ///< the plugin's, which come first
    std::optional<std::size_t> from;
    std::optional<std::size_t> to;
    std::optional<std::size_t> time;  ///< an ODE's result
    std::size_t status = 0;           ///< the steps come just before it

    bool continues = false;  ///< whether the input is this plugin's output, whose results are then read too
    bool isGuarded = false;  ///< whether it is any plugin's output in CSV

    /// Where a field of the output comes from. A column that is read may still pass through as it was stored.
    struct Origin {
        std::optional<std::size_t> variable;
        bool isCarried;
    };

    std::vector<io::Field> fields;      ///< the output's; the last is the status
    std::vector<Origin> origins;        ///< each field's
    std::vector<std::size_t> replaced;  ///< the input's that hold earlier results; the last is the status
    std::vector<std::size_t> carried;   ///< the input's columns that pass through

    /// Text of the input as it was before a TableWriter guarded it against spreadsheets.
    std::string_view unguarded(std::string_view cell) const {
        return isGuarded && cell.starts_with('\'') && io::detail::looksLikeFormula(cell.substr(1)) ? cell.substr(1)
                                                                                                   : cell;
    }
};

/// The columns that the input must have.
std::vector<std::string> requiredHeadings(const Setup& setup);

/// Without an input, the samples are generated.
Layout layoutOf(const Setup& setup, const io::TableReader* input);

}  // namespace eagle::command
