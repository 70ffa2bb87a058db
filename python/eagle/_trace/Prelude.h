// What traced code needs beyond aether. It is pasted into that code, and takes numbers, packets and Duals.
namespace np {

using namespace aether::detail;

/// Keeps a part of a long function apart, on a CPU.
#ifdef __CUDACC__
template <class Part> EAGLE_INLINE auto apart(const Part& part) { return part(); }
#else
template <class Part> __attribute__((noinline, flatten)) auto apart(const Part& part) { return part(); }
#endif

/// Runs a part only if some lane needs it. Otherwise its values are zeros.
template <class Mask, class Part> EAGLE_INLINE auto when(const Mask& mask, const Part& part) {
    if (eagle::any(mask)) return part();
    return decltype(part()){};
}

/// The assembler of CUDA 13.0 negates a 16-bit -32768 to +32768. Hiding the value keeps arithmetic in 32 bits.
template <class X> EAGLE_INLINE auto toInt16(const X& x) {
#ifdef __CUDA_ARCH__
    if constexpr (aether::stl::is_integral_v<X>) {
        auto wide = static_cast<unsigned>(x);
        asm("" : "+r"(wide));
        return static_cast<aether::stl::int16_t>(wide);
    } else
#endif
    {
        return eagle::convert<aether::stl::int16_t>(x);
    }
}

/// A loop's variable, with as many lanes and derivatives as the model.
template <class Model, class X> EAGLE_INLINE auto variable(const Model& model, const X& start) {
    auto value = eagle::like(model, PlainElement<X>{});
    value = start;
    return value;
}

template <class Table, class Index> EAGLE_INLINE auto holds(const Table& table, const Index& index) {
    return eagle::convert<aether::stl::uint64_t>(index) < table.size();
}

template <class Table, class Index> EAGLE_INLINE auto peek(const Table& table, const Index& index) {
    return table.at(index, np::holds(table, index));
}

/// Reports a bad index in the lanes that needed its entry.
template <class Table, class Index, class Mask>
EAGLE_INLINE void check(const Table& table, const Index& index, const Mask& needed) {
    const auto bad = needed && !np::holds(table, index);
    if (eagle::any(bad)) table.at(index, bad);
}

/// A row for records or a stack, from its words.
template <class Column, class... Words> EAGLE_INLINE auto pack(const Column& /*column*/, const Words&... words) {
    typename Column::value_type row;
    int k = 0;
    ((component(row, k++) = words), ...);
    return row;
}

template <class X> EAGLE_INLINE auto toBits(const X& x) { return reinterpreted<BitsOf<X>>(x); }

template <class X> EAGLE_INLINE auto fromBits(const X& x) {
    return reinterpreted<Shaped<aether::stl::conditional_t<sizeof(Element<X>) == 8, double, float>, X>>(x);
}

// These two take unsigned integers. A lane that has finished keeps its result.
template <class A, class B> EAGLE_INLINE auto power(const A& a, const B& b) {
    Common<A, B> base = a, exponent = b, result = 1;
    for (; eagle::any(exponent != 0); exponent >>= 1, base *= base) {
        result = eagle::select((exponent & 1) != 0, result * base, result);
    }
    return result;
}

template <class A, class B> EAGLE_INLINE auto gcd(const A& a, const B& b) {
    Common<A, B> x = a, y = b;
    while (eagle::any(y != 0)) {
        const auto rest = x % eagle::max(y, 1U);
        x = eagle::select(y != 0, y, x);
        y = rest;
    }
    return x;
}

/// Applies one of the C library's exact functions, which aether does not have for packets.
template <class Function, Number... X> EAGLE_INLINE auto byLanes(Function function, X... x) {
    using Result = Common<X...>;
    if constexpr (IsPacket<Result>) {
        return Raw::map([&](auto... registers) { return laneByLane(function, registers...); }, Result(x)...);
    } else {
        return function(x...);
    }
}

template <Number A, Number B> EAGLE_INLINE auto nextafter(A a, B b) {
    return np::byLanes([](auto x, auto y) { return ::nextafter(x, y); }, a, b);
}

template <Number A, Number B> EAGLE_INLINE auto ldexp(A a, B b) {
    return np::byLanes([](auto x, auto y) { return ::ldexp(x, static_cast<int>(y)); }, a, b);
}

// The slopes are by x and by y, and z is the result.
#define NP_SLOPES(name, byX, byY)                                                                                    \
    template <class A, class B>                                                                                      \
        requires DualOperands<A, B>                                                                                  \
    EAGLE_INLINE auto name(A a, B b) {                                                                               \
        const auto x = plainValue(a);                                                                                \
        const auto y = plainValue(b);                                                                                \
        const auto z = np::name(x, y);                                                                               \
        return makeDual(z, [&](const auto& dx, const auto& dy) { return scaled(byX, dx) + scaled(byY, dy); }, a, b); \
    }

// clang-format off
NP_SLOPES(nextafter, eagle::like(z, 1.0F), eagle::like(z, 0.0F))
NP_SLOPES(ldexp, np::ldexp(decltype(z)(1), y), eagle::like(z, 0.0F))
// clang-format on

}  // namespace np
