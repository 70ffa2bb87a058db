// The arithmetic of each reduction, for both back ends. A reducer lifts a Value to a State, combines neighbouring
// States, and finishes the last as a Result. Combining with `neutral` changes no bit, so it may pad a ragged end.
#pragma once

#include <aether/detail/CallOwn.h>
#include <aether/detail/Isa.h>
#include <eagle/reduction/Operators.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// Integers add as unsigned, where overflow is defined.
template <class T, class Total> struct Adding {
    using Value = T;
    using State = stl::conditional_t<stl::is_integral_v<Total>, stl::uint64_t, Total>;
    using Result = Total;
    static constexpr bool anyOrder = stl::is_integral_v<Total>;

    State neutral = static_cast<State>(-Total{0});  // -0.0, since adding +0.0 would change a -0.0

    EAGLE_INLINE State lift(T value, stl::size_t) const { return static_cast<State>(static_cast<Total>(value)); }
    EAGLE_INLINE State combine(State a, State b) const { return a + b; }
    EAGLE_INLINE Result finish(State sum, stl::size_t count) const { return count > 0 ? static_cast<Total>(sum) : 0; }
};

template <class T, class Real> struct Averaging : Adding<T, Real> {
    EAGLE_INLINE Real finish(Real sum, stl::size_t count) const { return sum / static_cast<Real>(count); }
};

/// The pairwise update of Chan, Golub and LeVeque.
template <class T, class Real> struct Spreading {
    using Value = T;
    using Result = Real;
    static constexpr bool anyOrder = false;

    struct State {
        Real count, mean, squares;
    };

    State neutral;
    Real ddof;

    EAGLE_INLINE State lift(T value, stl::size_t) const {
        const auto x = static_cast<Real>(value);
        return {1, x, x - x};  // NOLINT(misc-redundant-expression): NaN unless x is finite
    }

    /// For two halves of one size, a power of two. Scaling by that is exact, so fusing it with the sum changes nothing.
    EAGLE_INLINE static State combineHalves(const State& a, const State& b) {
        const Real gap = b.mean - a.mean;
        return {2 * a.count, a.mean + gap / 2, a.squares + b.squares + gap * gap * (a.count / 2)};
    }

    // Each product is divided before it is added, which leaves a compiler nothing to fuse.
    EAGLE_INLINE State combine(const State& a, const State& b) const {
        if (a.count == 0) return b;
        if (b.count == 0) return a;
        if (a.count == b.count) return combineHalves(a, b);
        const Real count = a.count + b.count;
        const Real gap = b.mean - a.mean;
        return {count, a.mean + gap * b.count / count, a.squares + b.squares + gap * gap * (a.count * b.count) / count};
    }

    EAGLE_INLINE Real finish(const State& all, stl::size_t) const {
        return all.count > ddof ? all.squares / (all.count - ddof) : 0 / neutral.count;
    }
};

/// The least or the greatest value: the first of equals, or NaN if there is one.
template <class T, bool Least> struct Choosing {
    using Value = T;
    using State = T;
    using Result = T;
    static constexpr bool anyOrder = stl::is_integral_v<T>;

    T neutral;

    EAGLE_INLINE static bool isNan(T x) { return x != x; }  // NOLINT(misc-redundant-expression)

    EAGLE_INLINE static bool isBetter(T x, T than) { return Least ? x < than : x > than; }

    EAGLE_INLINE T lift(T value, stl::size_t) const { return value; }

    EAGLE_INLINE T combine(T a, T b) const {
        const T best = isBetter(b, a) ? b : a;
        return isNan(b) ? b : best;
    }

    EAGLE_INLINE T finish(T best, stl::size_t) const { return best; }
};

template <class T, bool Least> struct Locating {
    using Value = T;
    using State = Located<T>;
    using Result = State;
    using Chooser = Choosing<T, Least>;
    static constexpr bool anyOrder = false;

    State neutral;

    EAGLE_INLINE State lift(T value, stl::size_t sample) const { return {value, sample}; }

    EAGLE_INLINE State combine(State a, State b) const {
        const bool isFirstNan = Chooser::isNan(b.value) && !Chooser::isNan(a.value);
        return a.index == State::none || isFirstNan || Chooser::isBetter(b.value, a.value) ? b : a;
    }

    EAGLE_INLINE State finish(State best, stl::size_t) const { return best; }
};

/// Looks for a value that is non-zero, or for one that is zero.
template <class T, bool NonZero> struct Seeking {
    using Value = T;
    using State = stl::uint8_t;
    using Result = bool;
    static constexpr bool anyOrder = true;

    State neutral = 0;

    EAGLE_INLINE State lift(T value, stl::size_t) const { return (value != T{0}) == NonZero; }
    EAGLE_INLINE State combine(State a, State b) const { return a | b; }
    EAGLE_INLINE bool finish(State found, stl::size_t) const { return (found != 0) == NonZero; }
};

/// A user's operator. It never sees its identity, so padding cannot change a result.
template <class T, class Operator> struct Applying {
    using Value = T;
    using Result = T;
    static constexpr bool anyOrder = false;

    struct State {
        T value;
        bool present;
    };

    State neutral;
    Operator apply;

    EAGLE_INLINE State lift(const T& value, stl::size_t) const { return {value, true}; }

    EAGLE_INLINE State combine(const State& a, const State& b) const {
        if (!a.present) return b;
        if (!b.present) return a;
        return {static_cast<T>(EAGLE_CALL_OWN(apply, a.value, b.value)), true};
    }

    EAGLE_INLINE T finish(const State& all, stl::size_t) const { return all.value; }
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
