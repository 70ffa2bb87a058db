// The Packet class and the traits that tell packets from plain numbers. Its operators are in aether/Packet.h.
#pragma once

#include <aether/detail/MaskRegister.h>
#include <aether/detail/RefusedWrite.h>

namespace aether::inline EAGLE_ABI {
template <class T, int W> class Packet;
}

namespace aether::detail::inline EAGLE_ABI {

template <class...> inline constexpr bool never = false;

/// A type that fits a SIMD lane.
template <class T>
concept LaneType = (stl::is_arithmetic_v<T> || stl::is_enum_v<T>) && sizeof(T) <= 8;

template <class T> struct ShapeOf {
    using Element = T;
    static constexpr int width = 1;
};

template <class T, int W> struct ShapeOf<Packet<T, W>> {
    using Element = T;
    static constexpr int width = W;
};

template <class X> using Element = typename ShapeOf<X>::Element;

template <class... Ints> EAGLE_HD constexpr int greatest(int first, Ints... more) {
    ((first = more > first ? more : first), ...);
    return first;
}

/// The width of the widest of these types; a plain value has width 1.
template <class... X> inline constexpr int widthOf = greatest(ShapeOf<X>::width...);

/// T itself if every X is plain, or else a packet of T as wide as they are.
template <class T, class... X> using Shaped = stl::conditional_t<widthOf<X...> == 1, T, Packet<T, widthOf<X...>>>;

template <class X>
concept IsPacket = ShapeOf<X>::width > 1;

/// A plain number or a packet.
template <class X>
concept Number = stl::is_arithmetic_v<X> || LaneType<Element<X>>;

template <int Bytes> using SignedOfSize = stl::conditional_t<(Bytes >= 8), stl::int64_t, stl::int32_t>;

// How a T is held in a lane. Types under four bytes widen to int, as they do in arithmetic. A bool is a bit where the
// hardware has such masks; or else all ones or zero, in lanes that fill one register.
template <class T, int W> struct LaneOf {
    using Type = stl::conditional_t<(sizeof(T) < 4), stl::int32_t, T>;
};

template <class T, int W>
    requires stl::is_enum_v<T>
struct LaneOf<T, W> {
    using Type = stl::conditional_t<(sizeof(T) < 4), stl::int32_t, stl::underlying_type_t<T>>;
};

template <int W> struct LaneOf<bool, W> {
    using Type = stl::conditional_t<masksAreBits<W>, bool, SignedOfSize<registerBytes / W>>;
};

template <class T, int W> using RegistersFor = Registers<typename LaneOf<T, W>::Type, W>;

/// The way to a packet's registers, for the library's own use.
struct Raw {
    template <class T, int W> EAGLE_INLINE static const auto& of(const Packet<T, W>& packet) { return packet.raw_; }

    /// A packet of T from registers of any lane type, each lane converted by value.
    template <class T, class Lane, int W> EAGLE_INLINE static Packet<T, W> wrap(const Registers<Lane, W>& registers) {
        Packet<T, W> packet;
        packet.raw_ = RegistersFor<T, W>::convert(registers);
        return packet;
    }

    /// Applies `operation` to the registers of packets that all have one type.
    template <class Operation, class T, int W, class... More>
    EAGLE_INLINE static Packet<T, W> map(Operation operation, const Packet<T, W>& first, const More&... more) {
        return wrap<T>(RegistersFor<T, W>::map(operation, first.raw_, more.raw_...));
    }

    /// The same for an operation that compares.
    template <class Operation, class T, int W>
    EAGLE_INLINE static Packet<bool, W> test(Operation operation, const Packet<T, W>& a, const Packet<T, W>& b) {
        using Answer = Registers<SignedOfSize<sizeof(typename LaneOf<T, W>::Type)>, W>;
        return wrap<bool>(Answer::map(operation, a.raw_, b.raw_));
    }

    /// The same for an operation that is one of the six relations.
    template <Relation relation, class Operation, class T, int W>
    EAGLE_INLINE static Packet<bool, W> compare(Operation operation, const Packet<T, W>& a, const Packet<T, W>& b) {
        if constexpr (masksAreBits<W>) {
            return wrap<bool>(RegistersFor<bool, W>::template compare<relation>(a.raw_, b.raw_));
        } else {
            return test(operation, a, b);
        }
    }

    /// The lanes of a where the mask is set, and of b elsewhere.
    template <class T, int W>
    EAGLE_INLINE static Packet<T, W> choose(const Packet<bool, W>& mask, const Packet<T, W>& a, const Packet<T, W>& b) {
        if constexpr (stl::is_same_v<T, bool>) {
            return map([](auto chosen, auto x, auto y) EAGLE_ALWAYS { return (chosen & x) | (~chosen & y); }, mask, a,
                       b);
        } else if constexpr (masksAreBits<W>) {
            return wrap<T>(mask.raw_.choose(a.raw_, b.raw_));
        } else {
            using Choice = Registers<SignedOfSize<sizeof(typename LaneOf<T, W>::Type)>, W>;
            return wrap<T>(RegistersFor<T, W>::map([](auto chosen, auto x, auto y)
                                                       EAGLE_ALWAYS { return chosen ? x : y; },
                                                   Choice::convert(mask.raw_), a.raw_, b.raw_));
        }
    }

    /// static_cast, lane by lane.
    template <class To, class From, int W> EAGLE_INLINE static Packet<To, W> cast(const Packet<From, W>& from) {
        if constexpr (stl::is_same_v<To, From>) {
            return from;
        } else if constexpr (stl::is_same_v<To, bool>) {
            return compare<Relation::Unequal>([](auto x, auto zero) EAGLE_ALWAYS { return x != zero; }, from,
                                              Packet<From, W>{});
        } else if constexpr (stl::is_same_v<From, bool> && masksAreBits<W>) {
            return choose(from, Packet<To, W>(static_cast<To>(true)), Packet<To, W>(static_cast<To>(false)));
        } else if constexpr (stl::is_same_v<From, bool>) {
            return wrap<To>(of(map([](auto x) EAGLE_ALWAYS { return x & 1; }, wrap<stl::int32_t>(from.raw_))));
        } else if constexpr (sizeof(To) < 4) {
            constexpr int values = 1 << (8 * sizeof(To));
            constexpr int half = static_cast<int>(static_cast<To>(-1)) < 0 ? values / 2 : 0;
            return map([](auto x) EAGLE_ALWAYS { return ((x & (values - 1)) ^ half) - half; }, wrap<To>(from.raw_));
        } else {
            return wrap<To>(from.raw_);
        }
    }
};

}  // namespace aether::detail::inline EAGLE_ABI

namespace aether::inline EAGLE_ABI {

/// W values of T in SIMD lanes. Each lane computes, promotes and converts as a plain T would.
template <class T, int W> class Packet {
    static_assert(detail::LaneType<T>, "a Packet holds numbers, bools or enums of at most 8 bytes");
    static_assert(W >= 2 && W <= 32 && (W & (W - 1)) == 0, "a Packet's width is a power of two from 2 to 32");

public:
    /// The type of one lane.
    using value_type = T;
    /// The number of lanes.
    static constexpr int width = W;

    Packet() = default;

    /// The same value in every lane.
    template <detail::LaneType U>
        requires stl::is_convertible_v<U, T>
    EAGLE_INLINE Packet(U value) : raw_(Registers::broadcast(toLane(static_cast<T>(value)))) {}

    /// Converts each lane.
    template <class U>
        requires stl::is_convertible_v<U, T>
    EAGLE_INLINE Packet(const Packet<U, W>& other) : Packet(detail::Raw::cast<T>(other)) {}

    EAGLE_REFUSED_WRITE(true, operator=(const Packet&) const, class = void);

    /// The value in a lane, which must be from 0 to W - 1.
    EAGLE_INLINE T operator[](int lane) const { return static_cast<T>(raw_.get(lane)); }
    /// Replaces that value.
    EAGLE_INLINE void set(int lane, T value) { raw_.set(lane, toLane(value)); }

    /// It does not compile, and the error says to use `select`.
    template <class Unused = void> EAGLE_HD explicit operator bool() const {
        static_assert(detail::never<Unused>,
                      "a packet holds several samples, so it cannot steer an if, a while or ?:. Choose with "
                      "eagle::select(mask, a, b), loop with eagle::repeatUntil, or give the body concrete parameter "
                      "types such as double& to see one sample at a time");
        return false;
    }

private:
    friend detail::Raw;
    using Lane = typename detail::LaneOf<T, W>::Type;
    using Registers = detail::Registers<Lane, W>;

    EAGLE_INLINE static Lane toLane(T value) {
        if constexpr (stl::is_same_v<T, bool>) {
            return -static_cast<Lane>(value);
        } else {
            return static_cast<Lane>(value);
        }
    }

    Registers raw_;
};

/// What comparing packets gives: a bool for each lane.
template <int W> using PacketMask = Packet<bool, W>;

}  // namespace aether::inline EAGLE_ABI
