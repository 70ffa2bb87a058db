// The solver's own columns, as a kernel holds them. A run loads and stores one sample at a time.
#pragma once

#include <eagle/data/detail/Views.h>
#include <eagle/ode/detail/Clock.h>
#include <eagle/ode/detail/Trial.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using aether::detail::Packed;
using eagle::detail::View;

using Unused = eagle::detail::Stateless;

/// One value for all samples, which takes no register. With T = Unused it stands for a feature that is not used.
template <class Real, class T = Unused> struct ConstantView : eagle::detail::UniformView<Real> {
    T value;

    template <int W> EAGLE_INLINE decltype(auto) argument(Unused /*nothing*/) const {
        if constexpr (stl::is_same_v<T, Unused>) {
            return (value);
        } else {
            return aether::detail::broadcast<W>(value);
        }
    }
};

/// A variable of the sample's own, which starts as zeros. It does not narrow Real's packets.
template <class Real, class T> struct MemoryView : eagle::detail::LocalView<T> {
    using Element = Real;
};

template <bool Needs, class Real, class T>
using MemoryIf = stl::conditional_t<Needs, MemoryView<Real, T>, ConstantView<Real>>;

template <class Real> struct ClockView : View<Real, true> {
    Spans<Real> spans;
    double* dates;

    EAGLE_INLINE Real load(PacketIndex<1> sample) const { return spans.start(sample.first()); }

    EAGLE_INLINE void store(PacketIndex<1> sample, Real t) const {
        dates[sample.first()] = spans.dateOf(sample.first(), t);
    }
};

template <class Real> struct EndsView : View<Ends<Real>, false> {
    Spans<Real> spans;
    Real largestStep;
    Real largestShare;  // of the span

    EAGLE_INLINE Ends<Real> load(PacketIndex<1> sample) const {
        const Real from = spans.start(sample.first());
        const Real to = spans.end(sample.first());
        const Real share = largestShare * aether::abs(to - from);
        return {to,
                aether::min(largestStep, aether::max(share, 4 * shortestStep(aether::abs(from) + aether::abs(to))))};
    }
};

template <class Real> EAGLE_INLINE EndsView<Real> endsView(const EagleSolveSlot& solve, bool stops) {
    return {{}, {{solve.from}, {solve.to}, stops}, static_cast<Real>(solve.largestStep), static_cast<Real>(solve.step)};
}

/// The dates of a Clock. They do not narrow a float's packets, as a column of doubles would.
template <class Real> struct DatesView : View<Vec<double, 2>, false> {
    using Element = Real;

    Spans<Real> spans;

    EAGLE_INLINE Vec<double, 2> load(PacketIndex<1> sample) const { return spans.dates(sample.first()); }
};

template <bool Stops, class Real> EAGLE_INLINE auto datesView([[maybe_unused]] const Spans<Real>& spans) {
    if constexpr (hasOrigin<Real> || Stops) {
        return DatesView<Real>{{}, spans};
    } else {
        return ConstantView<Real>{};
    }
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
