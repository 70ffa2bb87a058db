// What a run does to a chunk's columns on their device, beside the plugin's own work.
#pragma once

#include <eagle/core/NumberType.h>
#include <eagle/ensemble/detail/Shipment.h>

#include "Statuses.h"

namespace eagle::command {

/// Holds a value of a column's type in its first bytes.
using Bits = std::uint64_t;

void fillWith(const detail::Buffer& column, Bits value);

/// Gives StatusCounts on the device.
detail::Buffer countStatuses(const detail::Buffer& statuses);

/// Those of a column's finite values in the rows that met the goal, if there are any.
struct Figures {
    std::uint64_t count;
    double mean;
    double deviation;
    Bits least;
    Bits most;
};

/// Follows the reduction tree, so the figures do not depend on the chunks.
class Statistics {
public:
    static std::unique_ptr<Statistics> of(NumberType type);

    Statistics() = default;
    Statistics(const Statistics&) = delete;
    Statistics& operator=(const Statistics&) = delete;
    virtual ~Statistics() = default;

    virtual void reduce(detail::Shipment& shipment, std::size_t block, const detail::Buffer& column,
                        const detail::Buffer& statuses, Goal goal) const = 0;

    /// How many values a chunk's block covers.
    static std::uint64_t countIn(const detail::Block& block) {
        return static_cast<std::uint64_t>(block.as<double>()[0]);
    }

    /// Takes the chunks' blocks in order.
    virtual void add(detail::Stretch samples, const detail::Block& block) = 0;

    virtual Figures finish() = 0;
};

}  // namespace eagle::command
