// A body with the views of its columns: the plain block of data that either back end runs.
#pragma once

#include <aether/detail/CallOwn.h>
#include <aether/detail/KeepsWrites.h>
#include <eagle/core/Status.h>
#include <eagle/data/detail/Views.h>

namespace eagle::detail::inline EAGLE_ABI {

template <stl::size_t I, class T> struct Cell {
    T value;
};

/// Even an empty member has a byte, which nvcc would keep in a register.
template <stl::size_t I> struct Cell<I, Stateless> {
    Cell() = default;
    EAGLE_INLINE Cell(Stateless /*nothing*/) {}
};

template <stl::size_t I, class T> EAGLE_INLINE T& cell(Cell<I, T>& cells) { return cells.value; }
template <stl::size_t I, class T> EAGLE_INLINE const T& cell(const Cell<I, T>& cells) { return cells.value; }
template <stl::size_t I> EAGLE_INLINE Stateless cell(Cell<I, Stateless>& /*cells*/) { return {}; }
template <stl::size_t I> EAGLE_INLINE Stateless cell(const Cell<I, Stateless>& /*cells*/) { return {}; }

/// Unlike a std::tuple, it is trivially copyable.
template <class... Cells> struct Row : Cells... {};

template <class Order, class... Types> struct OrderedRow;
template <stl::size_t... I, class... Types> struct OrderedRow<stl::index_sequence<I...>, Types...> {
    static constexpr int size = sizeof...(I);

    Row<Cell<I, Types>...> cells;

    /// Returns `visit(cells...)`.
    template <class Visit> EAGLE_INLINE auto apply(const Visit& visit) const { return visit(cell<I>(cells)...); }
};

/// The types one after another, as C would lay them out.
template <class... Types> using RowOf = OrderedRow<stl::index_sequence_for<Types...>, Types...>;

/// What the body is handed for a view, W samples at a time.
template <class View, int W>
using Argument =
    decltype(stl::declval<const View&>().template argument<W>(stl::declval<typename View::template State<W>&>()));

template <class Body, class... Arguments>
concept CallableWith = requires(const Body& body) { body(stl::declval<Arguments>()...); };

template <class View, class State> EAGLE_INLINE void markSpareIn([[maybe_unused]] State&& state) {
    if constexpr (requires { View::markSpare(state); }) View::markSpare(state);
}

template <class View, class State> EAGLE_INLINE void seatIn([[maybe_unused]] State&& state, [[maybe_unused]] int lane) {
    if constexpr (requires { View::seat(state, lane); }) View::seat(state, lane);
}

/// A view through which a step reads what earlier steps have written to memory.
template <class View>
concept KeepsMemory = View::keepsMemory;

/// Read-only state that `Function{}(state, sources...)` fills when a sample is loaded. Such views are a job's last, and
/// their sources are the `Sources` columns that come just before them all.
template <class T, class Function, int Sources> struct DerivedView : View<T, false> {
    using Fill = Function;
    static constexpr int sources = Sources;

    template <int W> EAGLE_INLINE Packed<T, W> load(PacketIndex<W>) const { return aether::detail::broadcast<W>(T{}); }
};

template <class View> inline constexpr bool isDerived = false;
template <class T, class Function, int Sources>
inline constexpr bool isDerived<DerivedView<T, Function, Sources>> = true;

/// Traced code with a long loop of light passes asks for wider packets, since each of its operations waits for the
/// last.
template <class Body> inline constexpr int packetsAtOnce = 1;
template <class Body>
    requires requires { Body::packetsAtOnce; }
inline constexpr int packetsAtOnce<Body> = Body::packetsAtOnce;

template <class Body, class Order, class... Views> struct OrderedJob;

template <class Body, stl::size_t... I, class... Views> struct OrderedJob<Body, stl::index_sequence<I...>, Views...> {
    /// The values of W samples, as they are held in registers.
    template <int W> using State = Row<Cell<I, typename Views::template State<W>>...>;

    static constexpr bool keepsMemory = (KeepsMemory<Views> || ...);

    Body body;
    Row<Cell<I, Views>...> views;

    /// How many samples the body sees at once on a CPU. A parameter of concrete type cannot take a packet.
    EAGLE_HD static constexpr int cpuWidth() {
        constexpr int usual = aether::detail::commonLanes<typename Views::Element...>;
        constexpr int wanted = usual == 1 ? 1 : usual * packetsAtOnce<Body>;
        constexpr int width = wanted < 32 ? wanted : 32;
        return CallableWith<Body, Argument<Views, width>...> ? width : 1;
    }

    template <int W> EAGLE_INLINE State<W> load(PacketIndex<W> packet) const {
        if constexpr (derivedCount == 0) {
            return {{cell<I>(views).load(packet)}...};
        } else {
            State<W> state{{cell<I>(views).load(packet)}...};
            (derive<I, Views, W>(state), ...);
            return state;
        }
    }

    template <int W> EAGLE_INLINE void store(PacketIndex<W> packet, const State<W>& state) const {
        (cell<I>(views).store(packet, cell<I>(state)), ...);
    }

    template <int W> EAGLE_INLINE auto call(State<W>& state) const {
        static_assert(
            aether::detail::keepsWrites<const Body, Argument<Views, W>...>,
            "the body takes a writable column by value, so its writes would be lost. Declare the parameter as a "
            "reference, such as auto& or double&. If it is only read, make it a const reference, or pass "
            "in(array)");
        if constexpr (W == 1) {  // NOLINT(bugprone-branch-clone): the two differ on a GPU
            return EAGLE_CALL_OWN(body, cell<I>(views).template argument<W>(cell<I>(state))...);
        } else {
            return body(cell<I>(views).template argument<W>(cell<I>(state))...);
        }
    }

    /// Calls `visit(inA, inB)` for each column that the body can only read.
    template <class Visit> EAGLE_INLINE static void eachReadOnly(State<1>& a, const State<1>& b, Visit visit) {
        ((Views::writable ? void() : visit(cell<I>(a), cell<I>(b))), ...);
    }

    /// Marks a copy of a sample as the padding of a packet, for the views whose body-time effects must not happen
    /// twice.
    EAGLE_INLINE static void markSpare(State<1>& sample) { (markSpareIn<Views>(cell<I>(sample)), ...); }

    /// Loads a sample into one of a CPU thread's lanes, for the views that have memory for each.
    EAGLE_INLINE State<1> loadInto(int lane, stl::size_t sample) const {
        State<1> state = load(PacketIndex<1>{sample, 1});
        (seatIn<Views>(cell<I>(state), lane), ...);
        return state;
    }

    template <int W> EAGLE_INLINE static State<1> getLane(const State<W>& state, int lane) {
        return {{aether::detail::getLane(cell<I>(state), lane)}...};
    }

    template <int W> EAGLE_INLINE static void setLane(State<W>& state, int lane, const State<1>& sample) {
        const auto set = [lane](auto&& packet, const auto& value) { aether::detail::setLane(packet, lane, value); };
        (set(cell<I>(state), cell<I>(sample)), ...);
    }

private:
    static constexpr int derivedCount = (int{isDerived<Views>} + ... + 0);

    template <stl::size_t Own, class View, int W> EAGLE_INLINE void derive([[maybe_unused]] State<W>& state) const {
        if constexpr (isDerived<View>) {
            fill<Own, W>(typename View::Fill{}, state, stl::make_index_sequence<View::sources>{});
        }
    }

    template <stl::size_t Own, int W, class Function, stl::size_t... K>
    EAGLE_INLINE void fill(const Function& function, State<W>& state, stl::index_sequence<K...>) const {
        constexpr stl::size_t first = sizeof...(I) - derivedCount - sizeof...(K);
        function(cell<Own>(state), cell<first + K>(views).template argument<W>(cell<first + K>(state))...);
    }
};

template <class Body, class... Views> using Job = OrderedJob<Body, stl::index_sequence_for<Views...>, Views...>;

template <class Body, class... Views> EAGLE_INLINE Job<Body, Views...> jobOf(const Body& body, const Views&... views) {
    return {body, {{views}...}};
}

template <class Job, int W = 1>
using ResultOf =
    decltype(stl::declval<const Job&>().template call<W>(stl::declval<typename Job::template State<W>&>()));

/// A copy of a small job, which no store can alias, so that its members stay in registers; or else a reference.
template <class Job>
using InRegisters = stl::conditional_t<stl::is_trivially_copyable_v<Job> && sizeof(Job) <= 1024, Job, const Job&>;

EAGLE_INLINE PacketIndex<1> onlySample(stl::size_t sample) { return {sample, 1}; }

// The result of a step is a Status, or whether its sample is done.
template <class StepResult>
inline constexpr bool isStatus = stl::is_same_v<aether::detail::Element<StepResult>, Status>;

template <class Job> inline constexpr bool saysWhenDone = stl::is_integral_v<ResultOf<Job>> || isStatus<ResultOf<Job>>;

/// How many steps a GPU may take at a time. A body that declares more than 1 says that its compiled copies round alike.
/// Steps are first tried on a copy of the sample, which has no memory of its own.
template <class Job> EAGLE_HD constexpr int unrolledSteps() {
    using Body = decltype(Job::body);
    if constexpr (requires { Body::unrolledSteps; } && !Job::keepsMemory) {
        return Body::unrolledSteps;
    } else {
        return 1;
    }
}

template <class StepResult> EAGLE_INLINE auto hasEnded(const StepResult& result) {
    if constexpr (isStatus<StepResult>) {
        return result != Status::Running;
    } else {
        return aether::detail::cast<bool>(result);
    }
}

}  // namespace eagle::detail::inline EAGLE_ABI
