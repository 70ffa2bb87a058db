// The solver's own columns, as a kernel holds them. A run loads and stores one sample at a time.
#pragma once

#include <eagle/data/detail/Views.h>
#include <eagle/ode/detail/Numbers.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

using aether::detail::Packed;
using eagle::detail::View;

/// Even an empty struct has a byte, which nvcc would keep in a register. One that each step overwrites needs none.
struct Unused {
    char byte;
};

/// One value for all samples, which takes no register. With T = Unused it stands for a feature that is not used.
template <class Real, class T = Unused> struct ConstantView {
    using Element = Real;
    template <int W> using State = Unused;
    static constexpr bool writable = true;

    T value;

    EAGLE_INLINE Unused load(PacketIndex<1>) const { return {}; }
    EAGLE_INLINE void store(PacketIndex<1>, Unused) const {}

    template <int W> EAGLE_INLINE decltype(auto) argument(Unused& nothing) const {
        nothing.byte = 0;
        if constexpr (stl::is_same_v<T, Unused>) {
            return nothing;
        } else {
            return Packed<T, W>(value);
        }
    }
};

/// `from` or `to`: in one of two kinds of memory, or else `value`.
template <class Real> struct TimeSource {
    Real value;
    const double* doubles;
    const float* floats;
    stl::size_t stride;  // zero for a Scalar

    EAGLE_INLINE Real at(stl::size_t sample) const {
        if (doubles != nullptr) return static_cast<Real>(doubles[sample * stride]);
        return floats != nullptr ? floats[sample * stride] : value;
    }
};

template <class Real> struct ClockView : View<Real, true> {
    TimeSource<Real> from;
    Real* time;

    EAGLE_INLINE Real load(PacketIndex<1> sample) const { return from.at(sample.first()); }
    EAGLE_INLINE void store(PacketIndex<1> sample, Real t) const { time[sample.first()] = t; }
};

template <class Real> struct EndView : View<Real, false> {
    TimeSource<Real> to;

    EAGLE_INLINE Real load(PacketIndex<1> sample) const { return to.at(sample.first()); }
};

/// The states at the output times. A sample writes each as it passes it, and NaN into the rest when it ends.
template <class Sample> struct SaveView {
    using Real = RealOf<Sample>;
    using Element = Real;
    static constexpr bool writable = true;

    /// The sample's index, and the places in `times` of its first output and of its next.
    template <int W> using State = Vec<Packed<stl::uint64_t, W>, 3>;

    TimeSource<Real> from;
    TimeSource<Real> to;
    const Real* times;  // `count` in rising order and a NaN; then the same falling, for samples that run backwards
    stl::size_t count;
    Component<Sample>* states;  // an array of `length` samples for each rising time
    stl::uint32_t* savedCount;
    stl::size_t length;

    template <int W> struct Outputs {
        const SaveView& view;
        State<W>& cursor;

        /// The next output time; NaN if there is none.
        EAGLE_INLINE Packed<Real, W> due() const {
            if (view.count == 0) return notANumber<Real>;
            return aether::detail::fromLanes<Real, W>(
                [&](int lane) { return view.times[aether::detail::getLane(cursor[2], lane)]; });
        }

        /// The same, but past those that a sample meets before it enters this span.
        EAGLE_INLINE Packed<Real, W> dueAfterEntering(const Packed<Real, W>& low, const Packed<Real, W>& high) const {
            using aether::detail::getLane;
            if (view.count == 0) return notANumber<Real>;
            return aether::detail::fromLanes<Real, W>([&](int lane) {
                const bool backwards = getLane(cursor[2], lane) > view.count;
                const Real* time = view.times + getLane(cursor[2], lane);
                while (backwards ? *time >= getLane(high, lane) : *time <= getLane(low, lane)) ++time;
                return *time;
            });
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
        const Real start = from.at(sample.first());
        const bool backwards = to.at(sample.first()) < start;
        stl::size_t first = backwards ? count + 1 : 0;
        for (stl::size_t end = first + count; first < end;) {
            const stl::size_t middle = first + (end - first) / 2;
            if (backwards ? times[middle] > start : times[middle] < start) {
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
