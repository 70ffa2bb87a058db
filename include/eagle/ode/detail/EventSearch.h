// Finds the first event in an accepted step. It walks along the dense output in windows, each short enough that every
// event's function is plainly monotonic or plainly away from zero, and then narrows the first window with a crossing.
// Every update is masked, so the passes that other lanes need change nothing.
#pragma once

#include <eagle/ode/detail/Surfaces.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// What a sample remembers between steps: each event's mark, each event's margin, and the length of the next window.
///
/// An event that has just fired leaves its function within rounding of zero, where its sign says nothing. So the mark
/// has the sign of the side that the function must now be on, until it is seen there by more than the margin. The
/// mark's size counts down the steps for which it holds at most. What is then left, below 1, tells the side only while
/// the function is exactly zero.
template <class Time, int Events> using EventMemory = Vec<Time, 2 * Events + 1>;
inline constexpr float onlyAtZero = 0.25F;
inline constexpr float passedThrough = 1.25F;
inline constexpr float turnedBack = 16.5F;  // enough for the shortest step to grow until the sample moves

template <class Time> EAGLE_INLINE auto holds(const Time& mark) { return aether::abs(mark) >= 1; }

/// For the samples whose state something else has changed.
template <int Events, class Mask, class Marks> EAGLE_INLINE void forgetSurfaces(const Mask& lanes, Marks& marks) {
    loop<Events>(0, [&](int e) { marks[e] = select(lanes, onlyAtZero * signOf(marks[e]), marks[e]); });
}

/// With derivatives, every event fires, since the state at its root must move with its time.
template <class Equations, class State>
inline constexpr bool passesQuietRoots = Equations::quietEvents > 0 && depthOf<Component<State>> == 0;

/// Whether any event can end a step.
template <class Equations, class State>
inline constexpr bool firesEvents = Equations::events > (passesQuietRoots<Equations, State> && Equations::counters == 0
                                                             ? Equations::quietEvents
                                                             : 0);

template <class Time, int Events> struct EventSearch {
    using Real = Element<Time>;
    using Mask = MaskOf<Time>;
    using Heights = Vec<Time, Events>;

    // No event fires up to `near`. Where one was found, it has fired by `far`, which is the next number after that.
    Time near;
    Time far;
    Heights atNear;
    Heights atFar;
    Heights side{};  // the sign from which each event crossed; zero if it did not
    Mask found = false;
    Mask atEnd = false;  // whether the root is the end of the span, which the sample reaches exactly on the surface
    Shaped<Status, Time> status = Status::Running;

    /// Searches the step up to `end`. It notes the roots of quiet events on its way, and goes on beyond them.
    template <class Equations, class Dense>
    EAGLE_INLINE void run(const Equations& equations, const Dense& dense, const Time& end, const Mask& lanes,
                          EventMemory<Time, Events>& marks) {
        const auto heightsAt = [&](const Time& t) {
            const auto y = dense.at(t);
            Heights heights;
            equations.forEvents([&](int e, const auto& event) { heights[e] = equations.height(event, t, y); });
            return heights;
        };
        Vec<Real, Events> wanted;
        near = far = dense.trial.t;
        equations.forEvents([&](int e, const auto& event) {
            wanted[e] = static_cast<int>(event.crossing);
            atNear[e] = atFar[e] = equations.height(event, near, dense.trial.y);
        });
        giveSides(equations, dense, lanes, marks);
        Mask walking = lanes;
        for (int roots = 0; roots < mostQuietRoots; ++roots) {
            walk(heightsAt, wanted, end, walking, marks);
            walking = walking && found;
            if (!aether::any(walking)) return;

            // Rounding may hold a function at zero for a while before the end.
            const Time& to = equations.clock.to;
            const Time rounding = 0x1p-12F * aether::abs(far - near);
            const Mask endsOnSurface = walking && far == to && clearance(atFar) == 0;
            narrow(heightsAt, walking);
            atEnd = (atEnd && !walking) || (endsOnSurface && aether::abs(to - far) <= rounding);
            if constexpr (!passesQuietRoots<Equations, decltype(dense.at(near))>) return;
            walking = passQuietRoots(equations, dense, walking && found, marks);
            if (!aether::any(walking)) return;
        }
    }

    /// The time of the root that was found.
    EAGLE_INLINE Time moment() const { return select(clearance(atFar) == 0, far, near); }

    /// The same for any change of sign in heights that are never zero, and so need no marks. They often jump, so the
    /// windows stay far above rounding.
    template <class HeightsAt>
    EAGLE_INLINE void findChange(const HeightsAt& heightsAt, const Heights& atStart, const Time& start, const Time& end,
                                 const Mask& lanes, Time& stride) {
        EventMemory<Time, Events> marks{};
        marks[2 * Events] = stride;
        near = far = start;
        atNear = atFar = atStart;
        walk(heightsAt, {}, end, lanes, marks, 0x1p-12F);
        stride = marks[2 * Events];
        if (aether::any(found)) narrow(heightsAt, found);
    }

    /// The least height of the crossing events, on the sides that they came from.
    EAGLE_INLINE Time clearance(const Heights& heights) const {
        Time least = veryLarge<Real>;
        loop<Events>(0, [&](int e) { least = select(side[e] != 0, aether::min(least, side[e] * heights[e]), least); });
        return least;
    }

private:
    // The inner points of a window. They are irrational, so no period of the user's divides them all.
    static constexpr Real early = 0.276393202250021;
    static constexpr Real late = 1 - early;

    // Windows grow from this share of the first step. A long one could fall in time with a periodic function.
    static constexpr Real firstShare = 0x1p-16F;

    // A step with more windows or quiet roots than this ends early, so that maxSteps bounds a sample's work.
    static constexpr int mostWindows = 256;
    static constexpr int mostQuietRoots = 64;
    static constexpr int secantPasses = 24;
    static constexpr int mostPasses = 128;

    /// A sample that starts on a surface counts as coming from the side opposite to the one that it leaves for.
    template <class Equations, class Dense>
    EAGLE_INLINE void giveSides(const Equations& equations, const Dense& dense, const Mask& lanes,
                                EventMemory<Time, Events>& marks) const {
        const auto lying =
            build<Heights>([&](int e) { return convert<Real>(lanes && atNear[e] == 0 && marks[e] == 0); });
        if (aether::any(lying != Heights{})) [[unlikely]] {
            const Heights ways = waysOff(equations, dense, lying);
            loop<Events>(0, [&](int e) { marks[e] = multiplyAdd(-onlyAtZero, ways[e], marks[e]); });
        }
    }

    /// Returns those of these lanes in which only quiet events were found, and sets them to go on beyond the root.
    template <class Equations, class Dense>
    EAGLE_INLINE Mask passQuietRoots(const Equations& equations, const Dense& dense, Mask lanes,
                                     EventMemory<Time, Events>& marks) {
        equations.forEvents([&](int e, const auto& event) {
            lanes = lanes && (side[e] == 0 || (event.response.quiet && !equations.template isLast<Mask>(event)));
        });
        if (!aether::any(lanes)) return lanes;
        const Time t = moment();
        const auto y = dense.at(t);
        equations.forEvents([&](int e, const auto& event) {
            const Mask crossed = lanes && side[e] != 0;
            if (event.response.quiet) equations.note(event, crossed && !atEnd, equations.clock.dateOf(t), y);
            marks[e] = select(crossed, -onlyAtZero * side[e], marks[e]);
            side[e] = select(lanes, Time(0), side[e]);
        });
        near = select(lanes, far, near);
        assign(lanes, atNear, atFar);
        found = found && !lanes;
        return lanes;
    }

    template <class HeightsAt>
    EAGLE_INLINE void walk(const HeightsAt& heightsAt, const Vec<Real, Events>& wanted, const Time& end, Mask walking,
                           EventMemory<Time, Events>& marks, Real finestShare = 0) {
        const Time whole = aether::abs(end - near);
        const Time rounded = multiplyAdd(16 * epsilon<Real>, aether::abs(near) + whole, smallestNormal<Real>);
        const Time finest = aether::max(rounded, finestShare * whole);
        Time& stride = marks[2 * Events];
        stride = select(walking, aether::max(select(stride == 0, firstShare * whole, stride), finest), stride);
        const Mask lanes = walking;

        for (int pass = 0; pass < mostWindows && aether::any(walking); ++pass) {
            const Time next =
                select(stride >= aether::abs(end - near), end, multiplyAdd(signOf(end - near), stride, near));
            const Time width = aether::abs(next - near);
            const Heights first = heightsAt(multiplyAdd(early, next - near, near));
            const Heights second = heightsAt(multiplyAdd(late, next - near, near));
            const Heights last = heightsAt(next);
            Mask simple = true;
            loop<Events>(0, [&](int e) {
                const Time rounding = select(holds(marks[e]), marks[Events + e] / 8, Time(0));
                simple &= isSimple(atNear[e], first[e], second[e], last[e], rounding);
            });
            const Mask judged = walking && (simple || stride <= finest);
            stride =
                select(judged, aether::max(stride, 2 * width), select(walking, aether::max(width / 2, finest), stride));

            loop<Events>(0, [&](int e) { judge(e, judged, wanted[e], last[e], marks[e], marks[Events + e]); });
            far = select(judged, next, far);
            assign(judged, atFar, last);
            const Mask clear = judged && !found && status == Status::Running;
            near = select(clear, next, near);
            assign(clear, atNear, last);
            walking = walking && (!judged || (clear && next != end));
        }
        found = found && status == Status::Running;
        loop<Events>(
            0, [&](int e) { marks[e] -= select(lanes && near == end && holds(marks[e]), signOf(marks[e]), Time(0)); });
    }

    /// Whether the ends alone tell if there is a root: the function strays little from their chord, compared with its
    /// rise or with its distance from zero, or it only strays by rounding. False for a NaN.
    EAGLE_INLINE static Mask isSimple(const Time& a, const Time& first, const Time& second, const Time& b,
                                      const Time& rounding) {
        const Time rise = b - a;
        const Time bend = aether::max(aether::abs(multiplyAdd(-early, rise, first - a)),
                                      aether::abs(multiplyAdd(-late, rise, second - a)));
        const Time distance = select((a > 0) == (b > 0), aether::min(aether::abs(a), aether::abs(b)), Time(0));
        return 16 * bend <= aether::abs(rise) || 2 * bend <= distance || bend <= rounding;
    }

    EAGLE_INLINE void judge(int e, const Mask& lanes, Real wanted, const Time& last, Time& mark, const Time& margin) {
        const Mask held = holds(mark);
        const Time from = signOf(select(held || atNear[e] == 0, mark, atNear[e]));
        const Mask comesOn = from * last <= 0 && from * last < from * atNear[e];
        const Mask crosses = lanes && !held && comesOn && from * wanted <= 0;
        side[e] = select(crosses, from, side[e]);
        found = found || crosses;

        // A function that was turned back, and comes on again without having got clear, would fire for ever at this
        // moment.
        status = select(lanes && aether::abs(mark) > passedThrough && comesOn, Status::StepTooSmall, status);
        status = select(lanes && !aether::isfinite(last - atNear[e]), Status::NonFinite, status);
        mark = select(lanes && (comesOn || from * last > select(held, margin, Time(0))), Time(0), mark);
    }

    /// False position, with the Illinois rule. Each guess keeps a margin from both ends, which widens while guesses
    /// fall into it; a margin of a half is bisection. If the window ends strictly beyond the surface, so does `far`.
    template <class HeightsAt> EAGLE_INLINE void narrow(const HeightsAt& heightsAt, const Mask lanes) {
        constexpr Real half = 0.5F;
        Time above = clearance(atNear);
        Time below = clearance(atFar);
        const Mask strictly = below < 0;
        const Time finest = epsilon<Real> * epsilon<Real> * aether::abs(far - near);  // for a root at the time 0
        Time ulps = 0.75F;
        Time lastMoved = 0;
        for (int pass = 0; pass < mostPasses; ++pass) {
            const Time width = far - near;
            const Time middle = multiplyAdd(half, width, near);
            const Mask open = lanes && middle != near && middle != far && aether::abs(width) > finest;
            if (!aether::any(open)) break;

            const Time resolution = epsilon<Real> * aether::max(aether::abs(near), aether::abs(far));
            const Time margin =
                pass < secantPasses ? aether::min(ulps * resolution / aether::abs(width), half) : Time(half);
            const Time secant = above / differenceOf(above, below);
            const Time share = select(secant > margin, aether::min(secant, 1 - margin), margin);
            ulps = select(share == secant, ulps, 4 * ulps);
            const Time guess = multiplyAdd(share, width, near);
            const Time t = select(guess == near || guess == far, middle, guess);

            const Heights heights = heightsAt(t);
            const Time least = clearance(heights);
            const Mask before = least > 0 || (strictly && least == 0);
            above = select(before, least, select(lastMoved < 0, half * above, above));
            below = select(before, select(lastMoved > 0, half * below, below), least);
            lastMoved = select(before, Time(1), Time(-1));
            near = select(open && before, t, near);
            far = select(open && !before, t, far);
            assign(open && before, atNear, heights);
            assign(open && !before, atFar, heights);
        }
        status = select(found && !(clearance(atFar) <= 0), Status::NonFinite, status);
        found = found && status == Status::Running;
        loop<Events>(0, [&](int e) { side[e] = select(found && side[e] * atFar[e] <= 0, side[e], Time(0)); });
    }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
