// The slopes that a step of an explicit method has taken: its stages, the slope at its end, and the extra stages.
//
// From about 17 components, or nine at order 8, they no longer fit in a GPU's registers. The solver then loops over
// them, lets them share memory, and runs fewer threads, so that they stay in the cache.
#pragma once

#include <eagle/ode/detail/Indices.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

/// A stage takes the place of one that nothing needs any more.
template <class Method> struct StagePlaces {
    static constexpr int count = Method::stages + 1 + Method::extraStages;

    struct Table {
        int of[count];
        int size;
    };

    /// Whether a stage is needed after stage `now` has been taken.
    EAGLE_HD static constexpr bool outlives(int stage, int now) {
        if (stage == 0 || stage >= Method::stages) return true;
        bool needed = Method::weights[stage] != 0;
        for (int later = now + 1; later < Method::stages; ++later) needed |= Method::coupling[later][stage] != 0;
        if constexpr (requires { Method::errorWeights; }) needed |= Method::errorWeights[stage] != 0;
        if constexpr (requires { Method::coarseErrorWeights; }) needed |= Method::coarseErrorWeights[stage] != 0;
        if constexpr (requires { Method::spareErrorWeights; }) needed |= Method::spareErrorWeights[stage] != 0;
        if constexpr (Method::extraStages > 0) {
            for (const auto& row : Method::extraCoupling) needed |= row[stage] != 0;
        }
        if constexpr (Method::denseRows > 0) {
            for (const auto& row : Method::denseWeights) needed |= row[stage] != 0;
        }
        return needed;
    }

    static constexpr Table value = [] {
        Table table{};
        int holder[count]{};
        for (int stage = 0; stage < count; ++stage) {
            int& place = table.of[stage];
            while (place < table.size && outlives(holder[place], stage)) ++place;
            if (place == table.size) ++table.size;
            holder[place] = stage;
        }
        return table;
    }();
};

/// Those `InMemory` share their places, so that more threads fit in a GPU's cache.
template <class Method, class State, bool InMemory> class Stages {
    using Places = StagePlaces<Method>;

public:
    EAGLE_INLINE State& operator[](int stage) { return slopes_[placeOf(stage)]; }
    EAGLE_INLINE const State& operator[](int stage) const { return slopes_[placeOf(stage)]; }

private:
    EAGLE_INLINE static int placeOf(int stage) {
        if constexpr (InMemory) {
            return stored<Places>().of[stage];
        } else {
            return stage;
        }
    }

    State slopes_[InMemory ? Places::value.size : Places::count];
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
