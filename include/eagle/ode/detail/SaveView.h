// What is saved at the output times, as a kernel holds it. A run loads and stores one sample at a time.
#pragma once

#include <eagle/data/detail/Views.h>
#include <eagle/ode/detail/Agenda.h>
#include <eagle/ode/detail/Clock.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// A sample writes each output as it passes its time, and NaN into the rest when it ends.
template <class Sample> struct SaveView {
    using Real = RealOf<Sample>;
    using Element = Real;
    static constexpr bool writable = true;

    /// The sample's index, and the places in `times` of its first output and of its next. With times of its own, the
    /// second is whether they are in order.
    template <int W> using State = Vec<aether::detail::Packed<stl::uint64_t, W>, 3>;

    Spans<Real> spans;
    const double* times;  // `count` in rising order and a NaN; then the same falling, for samples that run backwards
    TimeSource ownTimes;  // if `times` is null: an array of `length` samples for each output
    stl::size_t count;
    Component<Sample>* states;  // an array of `length` samples for each rising time, or for each of their own
    stl::uint32_t* savedCount;
    stl::size_t length;

    template <int W> struct Outputs {
        using Seen = aether::detail::Packed<Sample, W>;

        const SaveView& view;
        State<W>& cursor;

        /// The next output time; NaN if there is none.
        EAGLE_INLINE auto due() const {
            using aether::detail::fromLanes;
            using aether::detail::getLane;
            if (view.times != nullptr) {
                return fromLanes<double, W>([&](int lane) { return view.times[getLane(cursor[2], lane)]; });
            }
            if (view.count == 0) return aether::detail::broadcast<W>(double{notANumber<double>});
            return fromLanes<double, W>(
                [&](int lane) { return view.ownTime(getLane(cursor[0], lane), getLane(cursor[2], lane)); });
        }

        /// Which of the arrays in `states` the next output goes to.
        EAGLE_INLINE auto place() const { return view.rowOf(cursor[2]); }

        template <class Mask> EAGLE_INLINE void put(const Mask& lanes, const Seen& y) const {
            using aether::detail::getLane;
            auto next = cursor[2] + 1;
            eagle::detail::forLanes(lanes && cursor[0] != spare, [&](int lane) {
                view.write(getLane(cursor[0], lane), getLane(cursor[2], lane), getLane(y, lane));
                if (view.times == nullptr) aether::detail::setLane(next, lane, view.nextOwn(getLane(cursor, lane)));
            });
            cursor[2] = select(lanes, next, cursor[2]);
        }
    };

    EAGLE_INLINE State<1> load(PacketIndex<1> packet) const {
        const stl::size_t sample = packet.first();
        if (times == nullptr) {
            const auto agenda = Agenda<double>::from(firstKey(sample), true, count, keysOf(sample));
            return {sample, agenda.inOrder, static_cast<stl::uint64_t>(agenda.index)};
        }
        const Real start = spans.start(sample);
        const bool backwards = spans.end(sample) < start;
        stl::size_t first = backwards ? count + 1 : 0;
        for (stl::size_t end = first + count; first < end;) {
            const stl::size_t middle = first + (end - first) / 2;
            const Real time = spans.timeOf(sample, times[middle]);
            if (backwards ? time > start : time < start) {
                first = middle + 1;
            } else {
                end = middle;
            }
        }
        return {sample, first, first};
    }

    EAGLE_INLINE void store(PacketIndex<1> packet, const State<1>& cursor) const {
        const stl::size_t sample = packet.first();
        Sample missing{};
        forComponents<Sample>(
            [&](int c) { forParts([](auto& part) { part = notANumber<Real>; }, component(missing, c)); });
        stl::size_t saved = count;
        const auto fill = [&](stl::size_t place) {
            write(sample, place, missing);
            --saved;
        };
        if (times == nullptr) {
            const Agenda<double> next = agendaOf(cursor);
            for (stl::size_t j = 0; j < count; ++j) {
                const Agenda<double> each = agendaOf({sample, 0, j});
                if (!(each.key >= firstKey(sample) && each.comesBefore(next.key, next.index))) fill(j);
            }
        } else {
            const stl::size_t begin = cursor[1] > count ? count + 1 : 0;
            for (stl::size_t place = begin; place < cursor[1]; ++place) fill(place);
            for (stl::size_t place = cursor[2]; place < begin + count; ++place) fill(place);
        }
        savedCount[sample] = static_cast<stl::uint32_t>(saved);
    }

    EAGLE_INLINE static void markSpare(State<1>& cursor) { cursor[0] = spare; }

    template <int W> EAGLE_INLINE Outputs<W> argument(State<W>& cursor) const { return {*this, cursor}; }

private:
    static constexpr stl::uint64_t spare = ~stl::uint64_t{0};

    template <class Places> EAGLE_INLINE Places rowOf(const Places& place) const {
        return select(place < count, place, 2 * count - place);
    }

    EAGLE_INLINE void write(stl::size_t sample, stl::size_t place, const Sample& y) const {
        Component<Sample>* const start = states + rowOf(place) * componentCount<Sample> * length + sample;
        forComponents<Sample>([&](int c) { start[c * length] = component(y, c); });
    }

    EAGLE_INLINE double ownTime(stl::size_t sample, stl::size_t j) const {
        if (sample == spare || j >= count) return notANumber<double>;
        const double time = ownTimes.at(j * length + sample);
        const double to = spans.to.at(sample);
        if (ownTimes.floats != nullptr) return snapped(time, spans.from.at(sample), to);
        return aether::abs(time - to) < 4 * epsilon<double> * aether::abs(to) ? to : time;
    }

    EAGLE_INLINE double wayOf(stl::size_t sample) const { return spans.end(sample) < spans.start(sample) ? -1 : 1; }
    EAGLE_INLINE double firstKey(stl::size_t sample) const { return wayOf(sample) * spans.from.at(sample); }

    EAGLE_INLINE auto keysOf(stl::size_t sample) const {
        return [this, sample, way = wayOf(sample)](double j, bool /*lanes*/)
                   EAGLE_ALWAYS { return way * ownTime(sample, static_cast<stl::size_t>(j)); };
    }

    EAGLE_INLINE Agenda<double> agendaOf(const State<1>& cursor) const {
        const auto j = static_cast<double>(cursor[2]);
        if (cursor[2] == count) return {Agenda<double>::never, -1, true};
        return {keysOf(cursor[0])(j, true), j, cursor[1] != 0};
    }

    EAGLE_INLINE stl::uint64_t nextOwn(const State<1>& cursor) const {
        Agenda<double> agenda = agendaOf(cursor);
        agenda.advance(true, count, keysOf(cursor[0]));
        return static_cast<stl::uint64_t>(agenda.index);
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
