#include "Gradients.h"

#include <eagle/gradient/detail/ExactSum.h>
#include <eagle/gradient/detail/LengthSort.h>
#include <eagle/ode/DormandPrince853.h>
#include <eagle/ode/Fehlberg78.h>
#include <eagle/ode/Rodas5P.h>
#include <eagle/ode/Rosenbrock43.h>
#include <eagle/ode/RungeKutta4.h>
#include <eagle/ode/Tsitouras54.h>
#include <eagle/run/detail/Submit.h>

#include <cfenv>
#include <numeric>

#include "Devices.h"

namespace eagle::python {
namespace {

/// Room for a list of `count` of so many samples.
detail::Only listOf(const Device& device, std::size_t samples, std::size_t count) {
    if (samples > UINT32_MAX) refuse("derivative", "it takes at most ", UINT32_MAX, " samples at once");
    return {Buffer::allocate("derivative", device, samples, sizeof(std::uint32_t), false),
            Handles::buffer(Scalar<std::uint32_t>(device, count))};
}

detail::Only samplesBetween(int gpu, std::size_t samples, std::uint32_t first, std::uint32_t end) {
    std::vector<std::uint32_t> indices(end - first);
    std::iota(indices.begin(), indices.end(), first);
    detail::Only only = listOf(deviceOf(gpu), samples, indices.size());
    detail::backendOf(deviceOf(gpu))
        .upload("derivative", only.indices.memory.get(), indices.data(), indices.size() * sizeof(indices[0]));
    return only;
}

/// The list does not rise, as that of a Scanner does. A call on all samples does not mind.
detail::Only longestFirst(const Values& steps) {
    using detail::LengthSort;
    const Device& device = deviceOf(gpuOf(steps.buffer.device));
    const std::size_t samples = steps.buffer.length;
    detail::Only only = listOf(device, samples, samples);
    const Array<std::uint32_t> sizes(device, std::size_t{2} * LengthSort::classes);
    const LengthSort sort{static_cast<const std::uint32_t*>(steps.buffer.memory.get()), samples,
                          static_cast<std::uint32_t*>(only.indices.memory.get()), sizes.data(), false};
    detail::Operation operation;
    operation.name = "derivative";
    operation.onCpu = [sort](cpu::detail::Team& team, const detail::Samples&) {
        team.forEachChunk({0, sort.length}, LengthSort::perTile,
                          [&](cpu::detail::Range tile) { sort.sortTile(tile.begin, tile.end); });
    };
#if EAGLE_CUDA
    operation.onGpu = [sort, handle = kernelFor(device, "lengthSortKernel<LengthSort>")](const detail::GpuCall& call) {
        const detail::Kernel kernel("derivative", handle);
        const detail::LaunchShape shape{(sort.length + LengthSort::perBlock - 1) / LengthSort::perBlock,
                                        LengthSort::threads};
        LengthSort second = sort;
        second.places = true;
        kernel.launch(shape, &sort, call.stream);
        kernel.launch(shape, &second, call.stream);
    };
#endif
    detail::backendOf(device).run(operation);
    return only;
}

/// XLA's threads take subnormal numbers for zero, and OpenMP's would inherit that.
void withUsualFloats(const nb::callable& work) {
    struct Environment {
        std::fenv_t saved{};
        Environment() { std::fegetenv(&saved); }
        ~Environment() { std::fesetenv(&saved); }
    } const environment;
    std::fesetenv(FE_DFL_ENV);
    work();
}

template <class T> nb::object nested(const T& table) {
    if constexpr (std::is_array_v<T>) {
        nb::list list;
        for (const auto& each : table) list.append(nested(each));
        return list;
    } else {
        return nb::cast(table);
    }
}

template <class Method> void addTable(const nb::dict& methods) {
    const nb::dict table;
    table["order"] = Method::order;
    table["nodes"] = nested(Method::nodes);
    table["coupling"] = nested(Method::coupling);
    table["weights"] = nested(Method::weights);
    if constexpr (requires { Method::errorWeights; }) table["error_weights"] = nested(Method::errorWeights);
    if constexpr (requires { Method::spareErrorWeights; }) table["spare_weights"] = nested(Method::spareErrorWeights);
    if constexpr (requires { Method::gamma; }) {
        table["gamma"] = Method::gamma;
        table["feedback"] = nested(Method::feedback);
        table["time_weights"] = nested(Method::timeWeights);
    }
    methods[Method::name] = table;
}

template <class... Methods> nb::dict tablesOf() {
    nb::dict methods;
    (addTable<Methods>(methods), ...);
    return methods;
}

}  // namespace

void defineGradients(nb::module_& module) {
    module.def("samples_between", samplesBetween);
    module.def("longest_first", longestFirst);
    module.def("await_stream",
               [](int gpu, std::uintptr_t stream) { orderStreams(deviceOf(gpu), {stream}, false, "JAX"); });
    module.def("with_usual_floats", withUsualFloats);
    module.attr("words_of_sum") = detail::ExactSums::words;
    module.attr("methods") = tablesOf<ode::Tsitouras54, ode::DormandPrince853, ode::Fehlberg78, ode::Rosenbrock43,
                                      ode::Rodas5P, ode::RungeKutta4>();
}

}  // namespace eagle::python
