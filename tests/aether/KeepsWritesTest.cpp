// Each way to declare a parameter, and whether a write to it reaches the caller. The compiler makes these checks.
#include <aether/Vec.h>
#include <aether/detail/KeepsWrites.h>

// NOLINTBEGIN(misc-use-internal-linkage): nvcc would warn that these are never called
namespace parameters {

using aether::detail::keepsWrites;
using Triple = aether::Vec<double, 3>;

template <class... Parameters> struct Concrete {
    EAGLE_HD void operator()(Parameters... /*unused*/) const {}
};

struct Copy {
    EAGLE_HD auto operator()(auto& x, auto y) const { return x += y; }
};

struct Read {
    EAGLE_HD auto operator()(auto& x, const auto& y) const { return x += y; }
};

struct Write {
    EAGLE_HD auto operator()(auto& x, auto& y) const { return y += x; }
};

/// Its body compiles for lvalues alone.
struct Forward {
    template <class... X> EAGLE_HD auto operator()(X&&... x) const { return Write{}(static_cast<X&&>(x)...); }
};

struct SameType {
    template <class T> EAGLE_HD void operator()(T& x, T y) const { x = y; }
};

struct CopyAll {
    EAGLE_HD void operator()(auto... /*unused*/) const {}
};

template <class Body> struct Final final : Body {};
struct Base {};
struct Derived : Base {};

template <class T> constexpr bool tellsGenericParametersApart() {
    return !keepsWrites<const Copy, T&, T&> && keepsWrites<const Copy, T&, const T&> &&
           keepsWrites<const Read, T&, T&> && keepsWrites<const Write, T&, T&> && keepsWrites<const Forward, T&, T&> &&
           !keepsWrites<const SameType, T&, T&> && !keepsWrites<const CopyAll, const T&, T&> &&
           !keepsWrites<const Final<Copy>, T&, T&> && keepsWrites<const Final<Write>, T&, T&>;
}

static_assert(tellsGenericParametersApart<double>());
static_assert(tellsGenericParametersApart<Triple>());
static_assert(keepsWrites<const Final<Read>, double&, double&>);

static_assert(keepsWrites<Concrete<double&, const Triple&, int>, double&, Triple&, const int&>);
static_assert(!keepsWrites<Concrete<double&, Triple>, double&, Triple&>);
static_assert(!keepsWrites<Concrete<double, Triple&>, double&, Triple&>);
static_assert(!keepsWrites<Concrete<float>, double&>);
static_assert(keepsWrites<Concrete<Base&>, Derived&>);
static_assert(!keepsWrites<Concrete<Base>, Derived&>);

static_assert(keepsWrites<void (*const)(double&, const double&), double&, double&>);
static_assert(!keepsWrites<bool (*const)(double&, double) noexcept, double&, double&>);

#ifndef __CUDACC__
[[maybe_unused]] constexpr auto generic = [](auto& x, auto y) { return x = y; };
[[maybe_unused]] constexpr auto concrete = [](double& x, double y) { return x = y; };
static_assert(keepsWrites<decltype(generic), double&, const double&> &&
              !keepsWrites<decltype(generic), double&, double&>);
static_assert(keepsWrites<decltype(concrete), double&, const double&> &&
              !keepsWrites<decltype(concrete), double&, double&>);
#endif

}  // namespace parameters
// NOLINTEND(misc-use-internal-linkage)
