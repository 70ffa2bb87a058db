// The kernels compile at run time, and code that g++ built can launch them.
#include <eagle/run/detail/Submit.h>
#include <nvrtc.h>

#include "support/Backends.h"

namespace {

constexpr const char* source = R"(
#include <aether/aether.h>
#include <eagle/filtering/RefScanner.h>
#include <eagle/filtering/detail/CompactKernel.h>
#include <eagle/graph/detail/DecisionKernel.h>
#include <eagle/ode/Rosenbrock43.h>
#include <eagle/ode/Tsitouras54.h>
#include <eagle/ode/WithEvent.h>
#include <eagle/ode/detail/SolverJob.h>
#include <eagle/random/detail/StreamMove.h>
#include <eagle/random/detail/TallyView.h>
#include <eagle/reduction/detail/ReduceKernel.h>
#include <eagle/reduction/detail/Reducers.h>
#include <eagle/reduction/detail/ScanKernel.h>
#include <eagle/run/detail/ForEachKernel.h>
#include <eagle/run/detail/GpuScheduler.h>

struct Halve {
    static constexpr int unrolledSteps = 2;

    EAGLE_HD auto operator()(auto& x) const { return eagle::abs(x *= 0.5) <= 1.0; }
};

struct Everything {
    EAGLE_HD void operator()(auto& x, const auto& index, const auto& scale, const auto& values) const {
        eagle::repeatUntil(9, [](auto& v) { return (v = eagle::sqrt(v)) < 2; }, x);
        x = eagle::pow(eagle::sin(x), scale) + eagle::min(eagle::rsqrt(x), values.at(eagle::convert<int>(x) + index));
    }
};

struct Spring {
    EAGLE_HD void operator()(const auto&, const auto& y, auto& dydt) const { dydt = {y[1], -y[0]}; }
};

struct Stretch {
    EAGLE_HD auto operator()(const auto&, const auto& y) const { return y[0]; }
};

struct Score {
    EAGLE_HD void operator()(auto& wide, auto& narrow, auto& tally) const {
        tally.add(0, wide.normal() + narrow.normal());
    }
};

using namespace eagle::detail;
using ScoreJob = Job<Score, RandomView<double>, RandomView<float>, TallyView>;
using HalveJob = Job<Halve, ArrayView<double, true>>;
using EverythingJob = Job<Everything, ArrayView<float, true>, IndexView, ScalarView<float>, TableView<float>>;
using NumbersJob = Job<Everything, ArrayView<aether::Dual<aether::SoftDouble, 1>, true>, IndexView, ScalarView<float>,
                       TableView<aether::SoftDouble>>;

namespace ode = eagle::ode::detail;
using Pair = aether::Vec<double, 2>;
template <class Method, class System>
using OdeJob = decltype(ode::solverJob<false, Pair>(Method{}, System{}, {}, nullptr, {}, ArrayView<Pair, true>{}));
using SolveJob = OdeJob<eagle::ode::Tsitouras54, ode::WithEvent<Spring, Stretch, ode::Response<ode::StopThere>>>;
using StiffJob = OdeJob<eagle::ode::Rosenbrock43, Spring>;
)";

struct Compiled {
    std::string log;
    std::string ptx;
    std::vector<std::string> names;
};

Compiled compile(const std::vector<const char*>& kernels) {
    nvrtcProgram program = nullptr;
    EXPECT_EQ(nvrtcCreateProgram(&program, source, "bodies.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
    for (const char* kernel : kernels) nvrtcAddNameExpression(program, kernel);
    const char* options[] = {"-std=c++20",       "-arch=compute_75",   "-default-device",
                             "-I" EAGLE_HEADERS, "-I" TOOLKIT_HEADERS, "-I" TOOLKIT_HEADERS "/cccl"};
    const nvrtcResult result = nvrtcCompileProgram(program, std::size(options), options);

    const auto text = [&](auto getSize, auto get) {
        std::size_t size = 1;
        getSize(program, &size);
        std::vector<char> buffer(size + 1);
        get(program, buffer.data());
        return std::string(buffer.data());
    };
    Compiled compiled{text(nvrtcGetProgramLogSize, nvrtcGetProgramLog), text(nvrtcGetPTXSize, nvrtcGetPTX), {}};
    for (const char* kernel : kernels) {
        const char* name = nullptr;
        if (result == NVRTC_SUCCESS && nvrtcGetLoweredName(program, kernel, &name) == NVRTC_SUCCESS) {
            compiled.names.emplace_back(name);
        }
    }
    nvrtcDestroyProgram(&program);
    return compiled;
}

TEST(Nvrtc, ADualOfSoftDoublesNeedsNoHardwareDouble) {
    const Compiled compiled = compile({"forEachKernel<NumbersJob>"});
    ASSERT_EQ(compiled.names.size(), 1) << compiled.log;
    EXPECT_NE(compiled.ptx.find("mul.hi.u64"), std::string::npos);
    // Constants of other headers, such as a method's, are declared before the code.
    const std::size_t code = compiled.ptx.find('\n', compiled.ptx.rfind("\n.global") + 1);
    EXPECT_LT(code, compiled.ptx.find("mul.hi.u64"));
    EXPECT_EQ(compiled.ptx.find(".f64", code), std::string::npos);
}

TEST(Nvrtc, CompilesEveryKernel) {
    const Compiled compiled =
        compile({"runKernel<HalveJob>", "runKernel<SolveJob>", "runKernel<StiffJob>", "forEachKernel<EverythingJob>"});
    EXPECT_EQ(compiled.log, "");
    ASSERT_EQ(compiled.names.size(), 4);
    for (const std::string& name : compiled.names) EXPECT_NE(compiled.ptx.find(".entry " + name), std::string::npos);
}

TEST(Nvrtc, CompilesDrawsAndDeposits) {
    const Compiled compiled =
        compile({"forEachKernel<ScoreJob>", "compaction::moveKernel<StreamMove<eagle::Generator::Philox>>"});
    EXPECT_EQ(compiled.log, "");
    EXPECT_EQ(compiled.names.size(), 2);
}

TEST(Nvrtc, CompilesCompactionReductionsAndScans) {
    const Compiled compiled = compile(
        {"compaction::compactKernel<void>", "compaction::moveKernel<compaction::Move<float>>",
         "tree::reduceKernel<tree::Spreading<float, double>>", "tree::scanKernel<tree::Adding<int, long>, int>"});
    EXPECT_EQ(compiled.log, "");
    EXPECT_EQ(compiled.names.size(), 4);
}

using NvrtcOnGpu = support::GpuTest;

TEST_F(NvrtcOnGpu, AKernelRunsFromItsHandleAndABlockOfArguments) {
    using namespace eagle::detail;
    const eagle::Device device = eagle::Device::cuda();
    const Compiled compiled = compile({"runKernel<HalveJob>"});
    ASSERT_EQ(compiled.names.size(), 1) << compiled.log;
    const GpuScope scope(0);
    const auto& driver = eagle::cuda::detail::Driver::get();
    CUlibrary library = nullptr;
    CUfunction function = nullptr;
    ASSERT_EQ(driver.load(library, compiled.ptx), cudaSuccess);
    ASSERT_EQ(driver.findFunction(function, library, compiled.names[0]), cudaSuccess);

    const eagle::Array<double> x(device, {3.0, 1024.0});
    Binder binder("halve", device);
    const auto job = makeJob(binder, [](auto&) { return true; }, x);  // any body with no members has Halve's layout
    Program program{{std::shared_ptr<void>(), &job}, sizeof job};
    program.kernel = KernelHandle(function);
    const eagle::Outcome outcome = submitUntilDone(binder, program, {});
    EXPECT_EQ(x.download(), (std::vector{0.75, 1.0}));
    EXPECT_EQ(outcome.steps.download(), (std::vector{2U, 10U}));
    EXPECT_EQ(driver.unloadLibrary(library), cudaSuccess);
}

}  // namespace
