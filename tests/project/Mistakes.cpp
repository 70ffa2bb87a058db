// Each macro turns on one mistake, which must not compile.
#include <aether/RepeatUntil.h>
#include <eagle/run/ForEach.h>
#include <eagle/run/Once.h>
#include <eagle/run/RunUntilDone.h>

#if defined(A_SYSTEM_DRAWS) || defined(SLOPE_BY_VALUE) || defined(ACTION_BY_VALUE) || defined(KICK_BY_VALUE)
#include <eagle/ode/RungeKutta4.h>
#include <eagle/ode/Solve.h>
#elif defined(REDUCES_A_HUGE_ELEMENT)
#include <eagle/reduction/Reduce.h>
#elif defined(PLUGIN_LACKS_A_COLUMN) || defined(PLUGIN_LACKS_A_VALUE) || defined(PLUGIN_DEFAULT_IS_CUT) || \
    defined(PLUGIN_COLUMN_BY_VALUE) || defined(PLUGIN_VEC_IS_TOO_LONG)
#include <eagle/plugin/Declare.h>
#endif

namespace {

[[maybe_unused]] double onHost(double value) { return value; }

struct Body {
#ifndef BODY_LACKS_HD
    EAGLE_HD
#endif
    auto
    operator()(auto& x, auto& limit) const {
#if defined(IF_ON_A_MASK)
        if (x < 0) x = 0;
#elif defined(WRITE_TO_AN_INPUT)
        limit = x;
#elif defined(ADD_TO_AN_INPUT)
        limit += x;
#elif defined(CALLS_HOST_CODE)
        x += onHost(1);
#endif
#ifndef NO_VERDICT
        return ++x > limit;
#endif
    }
};

struct Move {
    EAGLE_HD void operator()(auto& position, auto& velocity) const {
#ifdef WRITE_TO_A_VEC_INPUT
        velocity = position;
#endif
#if defined(PASS_CAPTURES_BY_REFERENCE)
        eagle::repeatUntil(9, [&](auto& x) { return ++position[1] > ++x; }, position[0]);
#elif defined(PASS_TAKES_A_COPY)
        eagle::repeatUntil(9, [](auto x) { return ++x > 3; }, position[0]);
#endif
        position += velocity;
    }
};

struct Copying {
    EAGLE_HD void operator()(auto& x, auto speed) const { x += ++speed; }
};

}  // namespace

#if defined(PLUGIN_COLUMN_BY_VALUE)
EAGLE_PLUGIN(Copying, eagle::plugin::state<double>("x"), eagle::plugin::output<double>("speed"))
#elif defined(PLUGIN_LACKS_A_COLUMN)
EAGLE_PLUGIN(Body, eagle::plugin::state<double>("x"))
#elif defined(PLUGIN_LACKS_A_VALUE)
struct Scaled : Body {
    double scale;
};
EAGLE_PLUGIN(Scaled, eagle::plugin::state<double>("x"), eagle::plugin::input<double>("limit"))
#elif defined(PLUGIN_DEFAULT_IS_CUT)
const auto limit = eagle::plugin::parameter<unsigned>("limit", -1);
#endif

int main() try {
    const eagle::Array<double> x(eagle::Device::cpu(), 1);
    const eagle::Array<double> limit(x.device(), 1);
    const eagle::Array<eagle::Vec<double, 3>> position(x.device(), 1);
    const eagle::Array<eagle::Vec<double, 3>> velocity(x.device(), 1);
    eagle::forEach(x.device(), Move{}, position, eagle::in(velocity));
    eagle::forEach(x.device(), Copying{}, x, eagle::in(limit));
#if defined(COLUMN_BY_VALUE)
    eagle::forEach(x.device(), Copying{}, x, eagle::local(0.0));
#elif defined(SLOPE_BY_VALUE)
    std::ignore =
        eagle::ode::solve(x.device(), eagle::ode::RungeKutta4{}, [](auto, auto y, auto dydt) { dydt = y; }, {}, x);
#elif defined(ACTION_BY_VALUE)
    const auto system =
        eagle::ode::withEvent([](auto, auto y, auto& dydt) { dydt = y; }, [](auto, auto y) { return y; },
                              eagle::ode::Crossing::Either, [](auto, auto y) { y = -y; });
    std::ignore = eagle::ode::solve(x.device(), eagle::ode::RungeKutta4{}, system, {}, x);
#elif defined(KICK_BY_VALUE)
    const eagle::ode::EulerMaruyama method([](auto, auto, auto dW, auto dy) { dy = dW; },
                                           eagle::Random(x.device(), 1, 0));
    std::ignore = eagle::ode::solve(x.device(), method, [](auto, auto y, auto& dydt) { dydt = y; }, {}, x);
#elif defined(TOO_FEW_COLUMNS)
    eagle::runUntilDone(x.device(), Body{}, {}, x);
#elif defined(TOO_MANY_COLUMNS)
    eagle::runUntilDone(x.device(), Body{}, {}, x, eagle::in(limit), eagle::sampleIndex);
#elif defined(NOT_A_COLUMN)
    eagle::runUntilDone(x.device(), Body{}, {}, 2.0, x);
#elif defined(ONCE_TAKES_A_FUNCTION)
    eagle::once(x.device(), onHost, eagle::Scalar<double>(x.device()));
#elif defined(PLUGIN_VEC_IS_TOO_LONG)
    eagle::plugin::state<eagle::Vec<float, 1025>>("y");
#elif defined(OVER_ALIGNED)
    struct alignas(128) Wide {};
    const eagle::Array<Wide> wide(x.device(), 1);
#elif defined(REDUCES_A_HUGE_ELEMENT)
    struct Huge {
        double bins[1024];
    };
    struct Later {
        Huge operator()(const Huge& /*a*/, const Huge& b) const { return b; }
        Huge identity() const { return {}; }
    };
    eagle::reduce(x.device(), Later{}, eagle::Array<Huge>(x.device(), 1));
#elif defined(A_SYSTEM_DRAWS)
    const auto noisy = [](const auto&, const auto&, auto& dydt, const auto& random) { dydt = random.normal(); };
    std::ignore =
        eagle::ode::solve(x.device(), eagle::ode::RungeKutta4{}, noisy, {}, x, eagle::Random(x.device(), 1, 0));
#else
    eagle::runUntilDone(x.device(), Body{}, {}, x, eagle::in(limit));
#endif
} catch (const std::exception&) {
    return 1;
}
