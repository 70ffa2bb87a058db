// What a run does to a chunk's columns on their device, beside the plugin's own work.
#pragma once

#include <eagle/core/NumberType.h>
#include <eagle/data/detail/Buffer.h>
#include <eagle/ensemble/detail/Message.h>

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

    virtual ~Statistics() = default;

    /// Gives a chunk's node of the tree, on the device.
    virtual detail::Buffer reduce(const detail::Buffer& column, const detail::Buffer& statuses, Goal goal) const = 0;

    /// Takes the chunks' nodes in order.
    virtual void add(detail::SampleRange samples, const detail::Block& block) = 0;

    virtual Figures finish() = 0;
};

}  // namespace eagle::command
