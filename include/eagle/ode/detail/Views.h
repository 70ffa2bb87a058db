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

/// The states at the output times. A sample writes each as it passes it, and NaN into the rest when it ends.
template <class Sample> struct SaveView {
    using Real = RealOf<Sample>;
    using Element = Real;
    static constexpr bool writable = true;

    /// The sample's index, and the places in `times` of its first output and of its next.
    template <int W> using State = Vec<Packed<stl::uint64_t, W>, 3>;

    Spans<Real> spans;
    const double* times;  // `count` in rising order and a NaN; then the same falling, for samples that run backwards
    stl::size_t count;
    Component<Sample>* states;  // an array of `length` samples for each rising time
    stl::uint32_t* savedCount;
    stl::size_t length;

    template <int W> struct Outputs {
        const SaveView& view;
        State<W>& cursor;

        /// The next output time, on the sample's clock; NaN if there is none.
        template <class Clock> EAGLE_INLINE Packed<Real, W> due(const Clock& clock) const {
            if (view.count == 0) return notANumber<Real>;
            return clock.timeOf(aether::detail::fromLanes<double, W>(
                [&](int lane) { return view.times[aether::detail::getLane(cursor[2], lane)]; }));
        }

        template <class Mask> EAGLE_INLINE void put(const Mask& lanes, const Packed<Sample, W>& y) const {
            using aether::detail::getLane;
            const unsigned bits = aether::detail::laneBits(lanes);
            EAGLE_ROLLED
            for (int lane = 0; lane < W; ++lane) {
                if ((bits >> lane & 1U) == 0 || getLane(cursor[0], lane) == spare) continue;
                view.write(getLane(cursor[0], lane), getLane(cursor[2], lane), getLane(y, lane));
            }
            cursor[2] = select(lanes, cursor[2] + 1, cursor[2]);
        }
    };

    EAGLE_INLINE State<1> load(PacketIndex<1> sample) const {
        const Real start = spans.start(sample.first());
        const bool backwards = spans.end(sample.first()) < start;
        stl::size_t first = backwards ? count + 1 : 0;
        for (stl::size_t end = first + count; first < end;) {
            const stl::size_t middle = first + (end - first) / 2;
            const Real time = spans.timeOf(sample.first(), times[middle]);
            if (backwards ? time > start : time < start) {
                first = middle + 1;
            } else {
                end = middle;
            }
        }
        return {sample.first(), first, first};
    }

    EAGLE_INLINE void store(PacketIndex<1> sample, const State<1>& cursor) const {
        savedCount[sample.first()] = static_cast<stl::uint32_t>(cursor[2] - cursor[1]);
        Sample missing{};
        forComponents<Sample>(
            [&](int c) { forParts([](auto& part) { part = notANumber<Real>; }, component(missing, c)); });
        const stl::size_t begin = cursor[1] > count ? count + 1 : 0;
        for (stl::size_t place = begin; place < cursor[1]; ++place) write(sample.first(), place, missing);
        for (stl::size_t place = cursor[2]; place < begin + count; ++place) write(sample.first(), place, missing);
    }

    EAGLE_INLINE static void markSpare(State<1>& cursor) { cursor[0] = spare; }

    template <int W> EAGLE_INLINE Outputs<W> argument(State<W>& cursor) const { return {*this, cursor}; }

private:
    static constexpr stl::uint64_t spare = ~stl::uint64_t{0};

    EAGLE_INLINE void write(stl::size_t sample, stl::size_t place, const Sample& y) const {
        const stl::size_t row = place < count ? place : 2 * count - place;
        Component<Sample>* const start = states + row * componentCount<Sample> * length + sample;
        forComponents<Sample>([&](int c) { start[c * length] = component(y, c); });
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
