// The number types that plugins and table files can name at run time.
#pragma once

#include <eagle/core/Config.h>

#ifdef EAGLE_HOSTED
#include <array>
#include <string_view>
#endif

namespace eagle {

/// A number type that is named at run time. The values are fixed, since plugins store them.
enum class NumberType : stl::uint8_t {
    Bool,     ///< `bool`
    Int8,     ///< `std::int8_t`
    Int16,    ///< `std::int16_t`
    Int32,    ///< `std::int32_t`
    Int64,    ///< `std::int64_t`
    UInt8,    ///< `std::uint8_t`
    UInt16,   ///< `std::uint16_t`
    UInt32,   ///< `std::uint32_t`
    UInt64,   ///< `std::uint64_t`
    Float32,  ///< `float`
    Float64   ///< `double`
};

namespace detail {

template <class T>
concept HasNumberType = (stl::is_arithmetic_v<T> && sizeof(T) <= 8);

template <HasNumberType T> EAGLE_HD constexpr NumberType numberTypeOf() {
    using enum NumberType;
    if constexpr (stl::is_same_v<T, bool>) {
        return Bool;
    } else if constexpr (stl::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? Float32 : Float64;
    } else {
        constexpr int doublings = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
        return static_cast<NumberType>(static_cast<int>(stl::is_signed_v<T> ? Int8 : UInt8) + doublings);
    }
}

#ifdef EAGLE_HOSTED

inline constexpr std::array<std::string_view, 11> numberTypeNames{
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"};

/// Returns `visit(T{})`, for the T that `type` names.
template <class Visit> decltype(auto) withType(NumberType type, const Visit& visit) {
    switch (type) {
            // clang-format off
        case NumberType::Bool: return visit(bool{});
        case NumberType::Int8: return visit(std::int8_t{});
        case NumberType::Int16: return visit(std::int16_t{});
        case NumberType::Int32: return visit(std::int32_t{});
        case NumberType::Int64: return visit(std::int64_t{});
        case NumberType::UInt8: return visit(std::uint8_t{});
        case NumberType::UInt16: return visit(std::uint16_t{});
        case NumberType::UInt32: return visit(std::uint32_t{});
        case NumberType::UInt64: return visit(std::uint64_t{});
        case NumberType::Float32: return visit(float{});
        default: return visit(double{});
            // clang-format on
    }
}

inline std::size_t sizeOf(NumberType type) {
    return withType(type, [](auto value) { return sizeof value; });
}

#endif

}  // namespace detail

#ifdef EAGLE_HOSTED

/// The type's name in NumPy, such as "float64", "uint8" or "bool".
inline std::string_view name(NumberType type) { return detail::numberTypeNames.at(static_cast<std::size_t>(type)); }

#endif

}  // namespace eagle
