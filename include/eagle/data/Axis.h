// One axis of a Tally or an Interpolant.
#pragma once

#include <eagle/core/Error.h>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <vector>

namespace eagle {

/// A number of bins; or rising points, which are the edges of a tally's bins or the nodes of an interpolant.
struct Axis {
    /// So many bins, without edges.
    template <std::integral Count> Axis(Count bins) : cells(static_cast<std::size_t>(bins)) {}
    /// The cells between these points. Their owner throws unless they rise.
    Axis(std::vector<double> points) : cells(points.empty() ? 0 : points.size() - 1), edges(std::move(points)) {}

    /// The number of bins, or of gaps between the points.
    std::size_t cells;
    /// The points, if there are any.
    std::vector<double> edges{};
};

namespace detail {

inline constexpr std::size_t mostInGrid = INT32_MAX;

/// The cells in a unit of length, if that tells each point's cell to within one; or else 0.
inline double densityOf(const std::vector<double>& edges) {
    const double density = static_cast<double>(edges.size() - 1) / (edges.back() - edges.front());
    for (std::size_t k = 0; k < edges.size(); ++k) {
        if (!(std::abs((edges[k] - edges.front()) * density - static_cast<double>(k)) < 0.25)) return 0;
    }
    return density;
}

/// Checks the axes, and lays them out as eagle/data/detail/Axes.h says.
template <class = void> std::vector<double> tableOf(const char* owner, const std::vector<Axis>& axes) {
    if (axes.empty()) fail(owner, "there is no axis");
    std::vector<double> table(1 + 3 * axes.size());
    table[0] = static_cast<double>(axes.size());
    std::size_t all = 1;
    for (std::size_t k = 0; k < axes.size(); ++k) {
        const auto& [cells, edges] = axes[k];
        if (cells == 0) fail(owner, "axis ", k, " is empty; it needs a bin, or two points");
        if (cells > mostInGrid / all || edges.size() > mostInGrid - table.size()) {
            fail(owner, "the axes have more cells than the limit of ", mostInGrid);
        }
        all *= cells;
        table[1 + 3 * k] = static_cast<double>(cells);
        if (edges.empty()) continue;
        for (std::size_t e = 0; e < edges.size(); ++e) {
            if (e == 0 ? !std::isnan(edges[e]) : edges[e] > edges[e - 1]) continue;
            fail(owner, "the points of axis ", k, " must rise, but point ", e, " is ", edges[e]);
        }
        table[2 + 3 * k] = static_cast<double>(table.size());
        table[3 + 3 * k] = densityOf(edges);
        table.insert(table.end(), edges.begin(), edges.end());
    }
    return table;
}

}  // namespace detail
}  // namespace eagle
