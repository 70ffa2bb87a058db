// What traced code needs beyond aether. It is pasted into that code, and takes numbers, packets and Duals.
namespace np {

using namespace aether::detail;

/// Keeps a part of a long function apart, on a CPU.
#ifdef __CUDACC__
template <class Part> EAGLE_INLINE auto apart(const Part& part) { return part(); }
#else
template <class Part> __attribute__((noinline, flatten)) auto apart(const Part& part) { return part(); }
#endif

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

template <class X> EAGLE_INLINE auto signBit(const X& x) {
    if constexpr (IsDual<X>) {
        return np::signBit(x.value());
    } else if constexpr (IsPacket<X>) {
        return Raw::test([](auto value, auto other) { return decltype(value < other)(value) < 0; }, x, x);
    } else {
        return __builtin_bit_cast(SignedOfSize<sizeof(X)>, x) < 0;
    }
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

// glibc's vector maths, named as in aether/detail/Native.h. A register with no overload goes lane by lane.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__CUDACC__)
#if __GLIBC_PREREQ(2, 35)
#define NP_REGISTER(V, symbol, ...) __attribute__((const)) native::V vector(__VA_ARGS__) noexcept asm(symbol);
#define NP_1(V, prefix, name, suffix) NP_REGISTER(V, prefix "v_" #name suffix, native::V)
#define NP_2(V, prefix, name, suffix) NP_REGISTER(V, prefix "vv_" #name suffix, native::V, native::V)
#define NP_16(declare, name) declare(F32x4, "_ZGVbN4", name, "f") declare(F64x2, "_ZGVbN2", name, "")
#define NP_32(declare, name) \
    NP_16(declare, name) declare(F32x8, "_ZGVdN8", name, "f") declare(F64x4, "_ZGVdN4", name, "")
#define NP_64(declare, name) \
    NP_32(declare, name) declare(F32x16, "_ZGVeN16", name, "f") declare(F64x8, "_ZGVeN8", name, "")
#define NP_LIBMVEC(declare, name) EAGLE_PASTE(NP_, EAGLE_REGISTER_BYTES, )(declare, name)
#endif
#endif
#ifndef NP_LIBMVEC
#define NP_LIBMVEC(declare, name)
#endif

template <class Scalar, class Vector, class... X> EAGLE_INLINE auto apply(Scalar scalar, Vector vector, const X&... x) {
    using Result = Common<X...>;
    if constexpr (!IsPacket<Result>) {
        return scalar(x...);
    } else {
        const auto onRegisters = [&](auto... registers) {
            if constexpr (requires { vector(registers...); }) {
                return vector(registers...);
            } else {
                return laneByLane(scalar, registers...);
            }
        };
        return Raw::map(onRegisters, Result(x)...);
    }
}

#define NP_PLAIN(name, declarations)                                                                              \
    namespace name##Of {                                                                                          \
        template <class... V> void vector(V...) = delete;                                                         \
        declarations                                                                                              \
    }                                                                                                             \
    template <Number... X> EAGLE_INLINE auto name(X... x) {                                                       \
        const auto vector = [](auto... v) -> decltype(name##Of::vector(v...)) { return name##Of::vector(v...); }; \
        return np::apply([](auto... v) { return ::name(v...); }, vector, x...);                                   \
    }

// In `slope`, x is the argument and y the result.
#define NP_FUNCTION(name, slope)                                                \
    NP_PLAIN(name, NP_LIBMVEC(NP_1, name))                                      \
    template <class T, int N> EAGLE_INLINE auto name(aether::Dual<T, N> dual) { \
        const T x = dual.value();                                               \
        [[maybe_unused]] const T y = np::name(x);                               \
        return chain<T>(dual, y, T(slope));                                     \
    }

// clang-format off
NP_PLAIN(hypot, NP_LIBMVEC(NP_2, hypot))
NP_FUNCTION(asin, eagle::rsqrt(1 - x * x))
NP_FUNCTION(acos, -eagle::rsqrt(1 - x * x))
NP_FUNCTION(atan, 1 / (1 + x * x))
NP_FUNCTION(sinh, np::hypot(y, T(1)))
NP_FUNCTION(cosh, np::sinh(x))
NP_FUNCTION(asinh, eagle::rsqrt(x * x + 1))
NP_FUNCTION(acosh, eagle::rsqrt(x * x - 1))
NP_FUNCTION(atanh, 1 / (1 - x * x))
NP_FUNCTION(exp2, 0.6931471805599453 * y)
NP_FUNCTION(expm1, eagle::exp(x))
NP_FUNCTION(log2, 1.4426950408889634 / x)
NP_FUNCTION(log10, 0.4342944819032518 / x)
NP_FUNCTION(log1p, 1 / (1 + x))
NP_FUNCTION(cbrt, 1 / (3 * y * y))
NP_FUNCTION(erf, 1.1283791670955126 * eagle::exp(-x * x))
NP_FUNCTION(erfc, -1.1283791670955126 * eagle::exp(-x * x))
// clang-format on

template <class Function, Number... X> EAGLE_INLINE auto byLanes(Function function, X... x) {
    return np::apply(function, nullptr, x...);
}

/// Exact either way, so a sample's neighbours change nothing. The library's loop is many times slower.
template <Number A, Number B> EAGLE_INLINE Common<A, B> fmod(A a, B b) {
    const auto size = eagle::abs(a);
    const auto unit = eagle::abs(b);
    const auto whole = eagle::floor(size / unit);
    if (!eagle::all(whole < 1 / epsilon<Element<A>> && eagle::isfinite(unit))) {
        return np::byLanes([](auto x, auto y) { return ::fmod(x, y); }, a, b);
    }
    const auto near = eagle::fma(-whole, unit, size);
    const auto rest = eagle::abs(eagle::select(near < 0, near + unit, near));
    return eagle::select(np::signBit(a), -rest, rest);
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
NP_SLOPES(hypot, x / z, y / z)
NP_SLOPES(fmod, eagle::like(z, 1.0F), (z - x) / y)
NP_SLOPES(nextafter, eagle::like(z, 1.0F), eagle::like(z, 0.0F))
NP_SLOPES(ldexp, np::ldexp(decltype(z)(1), y), eagle::like(z, 0.0F))
// clang-format on

}  // namespace np
