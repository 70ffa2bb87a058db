// A chunk's rows on the first rank, on their way from the input to the output.
#pragma once

#include <eagle/ensemble/detail/Message.h>
#include <eagle/io.h>

#include <functional>

#include "Layout.h"

namespace eagle::command {

struct Rows {
    struct Idle {
        std::size_t row;
        Status status;  ///< invalid, or that with which an earlier run finished it
    };

    const Setup& setup;
    const Layout& layout;
    std::size_t count = 0;
    detail::Blocks values = detail::Blocks(layout.variables.size());  ///< of the variables that have a source
    std::string carried{};                                            ///< the cells that pass through, row by row
    std::vector<std::size_t> bounds{0};
    std::vector<Idle> idle{};                                 ///< the rows that do not run, in order
    std::vector<std::pair<std::size_t, std::size_t>> gaps{};  ///< the row and variable of each missing value, in order
    std::size_t continued = 0;                                ///< how many rows go on from an earlier run

    /// Of host memory, beside the text.
    std::size_t bytesEach() const;

    /// A missing value is 0.
    long double at(std::size_t variable, std::size_t row) const;

    /// In the order of InputBlock.
    detail::Blocks input() const;

    /// All that was read, valid while the rows are.
    detail::Blocks contents();

    /// With the blocks of a finished chunk.
    void write(io::TableWriter& output, io::Format format, const detail::Blocks& result) const;
};

/// What a .npy file, which has no empty cells, holds for a missing value: NaN, false, or a type's least likely integer.
long double standInFor(NumberType type);

/// Gives the next rows: fewer than `most` if the input ends, or if the text that passes through reaches `mostText`
/// bytes.
using ReadRows = std::function<Rows(std::size_t most, std::size_t mostText)>;
ReadRows rowReaderOf(const Setup& setup, const Layout& layout, io::TableReader& table);

}  // namespace eagle::command
