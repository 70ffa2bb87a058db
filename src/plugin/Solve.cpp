#include "Solve.h"

#include <eagle/ode/detail/Prepare.h>

namespace eagle::plugin::detail {
namespace {

namespace solver = ode::detail;

EagleTime timeOf(const solver::TimeSource& source) {
    return {source.value, source.doubles, source.floats, source.stride};
}

void requireResolvedInFloats(const Code& code, double from, double to) {
    constexpr double finestShare = 1e-4;
    if (from == to || aether::detail::epsilon<float> / 2 * std::abs(from) <= finestShare * std::abs(to - from)) return;
    eagle::detail::fail(code.name, "it keeps its time in floats, which are too coarse for a span of ", to - from,
                        " at ", from, ". Build it again, or count time from 0");
}

/// The solve's slot goes before the columns', but is made after they have been checked.
template <class Real, class Time>
AnySolution solveIn(Binder& binder, Invocation invocation, const ode::Options& options) {
    const Description& description = invocation.code->description;
    const std::size_t components = widthOf(stateOf(description));
    const std::size_t n = binder.length();
    if (invocation.code->abi() == 1 && std::isinf(options.to.value)) {
        eagle::detail::fail(invocation.code->name, "it was built before a span could be infinite. Build it again");
    }
    const solver::Clocks<Real, Time> clocks(binder, options, description.stops, n, 3);
    solver::Pacing pacing =
        solver::pacingFor<Real>(options, description.method.c_str(), description.adaptive, components);
    if (invocation.code->abi() == 1 && !options.from.buffer && !options.to.buffer) {
        if constexpr (std::is_same_v<Time, float>) requireResolvedInFloats(*invocation.code, options.from, options.to);
        pacing.largestStep = clocks.ends(pacing).load({0, 1})[1];
    }
    const solver::SavedStates states = solver::newSavedStates(binder, options, n, components * sizeof(Real));

    Slots slots;
    slots.add(EagleSolveSlot{timeOf(clocks.spans.from), timeOf(clocks.spans.to), pacing.relTol, pacing.firstStep,
                             pacing.largestStep, pacing.step, n, clocks.time().data(), clocks.counts(0).data(),
                             solver::uploadOutputTimes<Time>(binder, options, states.reversed), states.count,
                             states.buffer.memory.get()});
    for (const double tolerance : pacing.absTol) slots.add(tolerance);
    invocation.slots.insert(invocation.slots.begin(), slots.words.begin(), slots.words.end());
    binder.operation.stepLimitAdvice = solver::stepLimitAdvice(description.adaptive, isStiff(description));
    return {submitUntilDone(binder, std::move(invocation), {options.maxSteps, options.progress}),
            eagle::detail::Handles::buffer(clocks.time()),
            clocks.counts(0),
            clocks.counts(1),
            clocks.counts(2),
            states};
}

struct Conversion {
    const float* from;
    double* to;
    std::uint64_t length;
};

/// A thread for each element of a Conversion. It is PTX, since the loader is built without nvcc.
[[maybe_unused]] constexpr const char* conversionCode = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry as_doubles(.param .align 8 .b8 arguments[24])
{
    .reg .pred %done;
    .reg .b32 %block, %threads, %thread;
    .reg .b64 %sample, %word;
    .reg .f32 %narrow;
    .reg .f64 %wide;

    mov.u32 %block, %ctaid.x;
    mov.u32 %threads, %ntid.x;
    mov.u32 %thread, %tid.x;
    cvt.u64.u32 %word, %thread;
    mad.wide.u32 %sample, %block, %threads, %word;
    ld.param.u64 %word, [arguments+16];
    setp.ge.u64 %done, %sample, %word;
    @%done ret;

    ld.param.u64 %word, [arguments];
    mad.lo.u64 %word, %sample, 4, %word;
    ld.f32 %narrow, [%word];
    cvt.f64.f32 %wide, %narrow;
    ld.param.u64 %word, [arguments+8];
    mad.lo.u64 %word, %sample, 8, %word;
    st.f64 [%word], %wide;
    ret;
}
)";

}  // namespace

AnySolution submitSolve(Binder& binder, Invocation invocation, const ode::Options& options) {
    const Description& description = invocation.code->description;
    auto solve = stateOf(description).type == NumberType::Float32 ? solveIn<float, double> : solveIn<double, double>;
    if (description.timeType == NumberType::Float32) solve = solveIn<float, float>;
    return solve(binder, std::move(invocation), options);
}

Buffer asDoubles(const Target& target, const Buffer& floats) {
    Binder binder("Plugin::solve", target);
    binder.own("the times", floats, false);
    const Buffer doubles = binder.newResult(floats.length, sizeof(double));
    const Conversion all{static_cast<const float*>(floats.memory.get()), static_cast<double*>(doubles.memory.get()),
                         floats.length};
    binder.operation.onCpu = [all](cpu::detail::Team&, const eagle::detail::Samples&) {
        std::copy_n(all.from, all.length, all.to);
    };
#if EAGLE_CUDA
    if (binder.device().isCuda()) {
        static const GpuLibrary& library = *new GpuLibrary({conversionCode});  // CUDA may shut down before it would
        const auto& kernel = library.kernel(binder.operation.name, binder.device(), "as_doubles");
        binder.operation.onGpu = [all, &kernel](const eagle::detail::GpuCall& call) {
            kernel.launch(kernel.covering({all.length}), &all, call.stream);
        };
    }
#endif
    binder.submit();
    return doubles;
}

}  // namespace eagle::plugin::detail
