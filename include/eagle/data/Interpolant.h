// A column that all samples share: a field on a grid of one to three dimensions, evenly spaced or not.
#pragma once

#include <eagle/data/Axis.h>
#include <eagle/data/GridField.h>
#include <eagle/data/detail/Binder.h>

namespace eagle {

/// What a point outside a grid gets: an error, a number, or the value at the grid's nearest point.
struct Outside {
    Outside() = default;
    /// This number. The default is an error.
    Outside(double value) : rule(detail::GridTable::constant), fill(value) {}

    /// The value at the grid's nearest point.
    static Outside nearest() {
        Outside outside;
        outside.rule = detail::GridTable::nearest;
        return outside;
    }

    /// Which of the three it is.
    detail::GridTable::Rule rule = detail::GridTable::refuse;
    /// The number.
    double fill = 0;
};

namespace detail {

/// Checks an interpolant, and lays it out as GridTable says. `components` is 0 for plain numbers.
template <class = void>
std::vector<double> gridTable(const std::vector<Axis>& axes, std::span<const double> values, int components,
                              const Outside& outside) {
    constexpr const char* owner = "Interpolant";
    std::vector<double> table = tableOf(owner, axes);
    std::size_t nodes = 1;
    for (const Axis& axis : axes) {
        if (axis.edges.empty() || !std::isfinite(axis.edges.back() - axis.edges.front())) {
            fail(owner, "each axis is a vector of finite points");
        }
        nodes *= axis.edges.size();
    }
    const std::size_t width = std::max(components, 1);
    if (values.size() > mostInGrid) fail(owner, "there are ", values.size(), " values; the limit is ", mostInGrid);
    if (values.size() != nodes * width) {
        fail(owner, "the grid has ", nodes, " nodes, but there are ", values.size() / width, " values");
    }
    table.insert(table.begin(),
                 {GridTable::markFor(static_cast<int>(axes.size()), components), static_cast<double>(outside.rule),
                  outside.fill, static_cast<double>(GridTable::axesAt + table.size())});
    table.insert(table.end(), values.begin(), values.end());
    return table;
}

}  // namespace detail

/// A cheap shared handle. T is a double, or a Vec of them. The body sees a GridField.
template <int D, class T = double> class Interpolant {
    static_assert(D >= 1 && D <= 3, "an interpolant has one to three axes");
    static_assert(std::is_same_v<aether::detail::Component<T>, double>, "its values are doubles, or a Vec of them");

public:
    /// There is a value for each node, with the last axis running fastest. Throws if their number is wrong, or if an
    /// axis does not rise.
    Interpolant(const Device& device, const std::array<std::vector<double>, D>& axes, const std::vector<T>& values,
                const Outside& outside = {})
        : table_(device, detail::gridTable({axes.begin(), axes.end()}, flat(values), components, outside)) {}

    /// The device that holds the values.
    const Device& device() const { return table_.device(); }

    /// What a plugin that was saved from Python takes for it.
    const Array<double>& table() const { return table_; }

private:
    static constexpr int components = aether::detail::isVec<T> ? aether::detail::componentCount<T> : 0;

    static std::vector<double> flat(const std::vector<T>& values) {
        std::vector<double> numbers;
        for (const T& value : values) {
            for (int k = 0; k < std::max(components, 1); ++k) numbers.push_back(aether::detail::component(value, k));
        }
        return numbers;
    }

    Array<double> table_;
};

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

template <int D, class T> GridView<D, T> viewOf(Binder& binder, const Interpolant<D, T>& field) {
    return {{}, binder.table(field.table())};
}

}  // namespace eagle::detail::inline EAGLE_ABI
