// Goes through a list of times in the order in which a sample comes to them.
#pragma once

#include <eagle/ode/detail/Numbers.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// A place in such a list. A *key* is a time, negated if the solve runs backwards, and `keyAt(j, lanes)` gives that of
/// entry j. Equal keys come in the list's order, and a NaN never comes. A list that is in order takes a constant time
/// for each entry, and any other a search.
template <class Doubles> struct Agenda {
    using Mask = MaskOf<Doubles>;
    static constexpr double never = veryLarge<double>;

    Doubles key;    // `never` after the last entry
    Doubles index;  // a whole number
    Mask inOrder;

    /// The first entry from this key on.
    template <class KeyAt>
    EAGLE_INLINE static Agenda from(const Doubles& first, const Mask& lanes, stl::size_t count, const KeyAt& keyAt) {
        Agenda agenda{first, -1.0, true};
        Doubles latest = -never;
        EAGLE_ROLLED
        for (stl::size_t j = 0; j < count; ++j) {
            const Doubles each = keyAt(Doubles(static_cast<double>(j)), lanes);
            agenda.inOrder = agenda.inOrder && !(each < latest);
            latest = select(each > latest, each, latest);
        }
        agenda.advance(lanes, count, keyAt);
        return agenda;
    }

    EAGLE_INLINE Mask comesBefore(const Doubles& otherKey, const Doubles& otherIndex) const {
        return key < otherKey || (key == otherKey && index < otherIndex);
    }

    template <class KeyAt> EAGLE_INLINE void advance(const Mask& lanes, stl::size_t count, const KeyAt& keyAt) {
        const auto end = static_cast<double>(count);
        Doubles nextKey = never;
        Doubles nextIndex = end;
        Doubles j = select(inOrder, index + 1, Doubles(0));
        for (Mask looking = lanes && j < end; aether::any(looking); looking = looking && j < end) {
            const Doubles each = keyAt(j, looking);
            const Mask sooner = looking && comesBefore(each, j) && each < nextKey;
            nextKey = select(sooner, each, nextKey);
            nextIndex = select(sooner, j, nextIndex);
            looking = looking && !(sooner && inOrder);
            j += 1;
        }
        key = select(lanes, nextKey, key);
        index = select(lanes, nextIndex, index);
    }
};

/// How many times a list has, which is a number, a Vec, a table or a row.
template <class List> EAGLE_INLINE stl::size_t lengthOf([[maybe_unused]] const List& list) {
    if constexpr (requires { list.at(0); }) {
        return list.size();
    } else {
        return componentCount<List>;
    }
}

/// A time that was given as a float stands for the end of the span that rounds to it.
template <class Doubles> EAGLE_INLINE Doubles snapped(const Doubles& time, const Doubles& from, const Doubles& to) {
    const auto rounded = [](const Doubles& end) EAGLE_ALWAYS { return convert<double>(convert<float>(end)); };
    return select(time == rounded(from), from, select(time == rounded(to), to, time));
}

/// A time of the list as a date, in a span with these ends.
template <class Doubles, class Given, class Ends>
EAGLE_INLINE Doubles dateIn(const Given& time, [[maybe_unused]] const Ends& ends) {
    if constexpr (stl::is_same_v<stl::remove_cvref_t<decltype(aether::detail::getLane(time, 0))>, float>) {
        return snapped<Doubles>(convert<double>(time), ends[0], ends[1]);
    } else {
        return convert<double>(time);
    }
}

/// Its entry j, in these lanes.
template <class List, class Doubles, class Ends>
EAGLE_INLINE Doubles timeIn(const List& list, const Doubles& j, [[maybe_unused]] const MaskOf<Doubles>& lanes,
                            const Ends& ends) {
    if constexpr (requires { list.at(0); }) {
        return dateIn<Doubles>(list.at(convert<stl::int64_t>(j), lanes), ends);
    } else {
        Doubles time = 0;
        forComponents<List>([&](int k) { time = select(j == k, dateIn<Doubles>(component(list, k), ends), time); });
        return time;
    }
}

}  // namespace eagle::ode::detail::inline EAGLE_ABI
