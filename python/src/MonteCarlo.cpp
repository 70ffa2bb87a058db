#include "MonteCarlo.h"

#include <eagle/data/Interpolant.h>
#include <eagle/ensemble/detail/TallySum.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/variant.h>

#include "Devices.h"
#include "Pipeline.h"

namespace eagle::python {
namespace {

/// A tally whose deposits can be taken to another device or process, and added to those of others.
class PortableTally : public Tally {
public:
    /// The exact sums, and the census of the samples that made them. Neither depends on the device.
    using Deposits = std::tuple<nb::bytes, nb::bytes>;

    /// It starts as the sum of `parts`, which come from tallies of the same settings.
    PortableTally(const detail::TallySum& empty, const std::vector<Deposits>& parts) : Tally(empty.tally), sum_(empty) {
        if (parts.empty()) return;
        for (const auto& [sums, samples] : parts) sum_.add(blockOf(sums));
        sum_.settle(0);
        for (const auto& [sums, samples] : parts) {
            census().add(blockOf(samples).as<const detail::TallyCensus::Change>());
        }
    }

    /// It waits for the device.
    Deposits deposits(const char* operation) const {
        detail::columnOf(*this).buffer.announceRead(operation);
        const detail::Block sums = [&] {
            const nb::gil_scoped_release released;
            return sum_.list();
        }();
        return {bytesOf(sums), bytesOf(detail::Block::of(census().changes()))};
    }

private:
    static detail::Block blockOf(const nb::bytes& bytes) {
        return detail::Block::of(std::string_view(bytes.c_str(), bytes.size()));
    }

    static nb::bytes bytesOf(const detail::Block& block) { return nb::bytes(block.data(), block.size); }

    detail::TallyCensus& census() const { return *detail::columnOf(*this).census; }

    detail::TallySum sum_;
};

/// A number of bins, or points.
using GivenAxes = std::vector<std::variant<std::int64_t, std::vector<double>>>;

std::vector<Axis> axesOf(const GivenAxes& given) {
    std::vector<Axis> axes;
    for (const auto& each : given) std::visit([&](const auto& axis) { axes.emplace_back(axis); }, each);
    return axes;
}

/// It takes over the numbers' memory.
Values valuesOf(std::vector<double> numbers) {
    const auto owner = std::make_shared<std::vector<double>>(std::move(numbers));
    return {{deviceOf(theCpu), {owner, owner->data()}, owner->size(), owner->size() * sizeof(double)},
            NumberType::Float64,
            0,
            true};
}

/// The words of the samples' states that change. Python never packs a Random, so its shifts do not.
Values drawsOf(const detail::Streams& streams) {
    const detail::StreamsColumn& column = Handles::column(streams);
    const std::size_t words = streams.size() * (column.generator == Generator::Xoshiro ? 4 : 1);
    return {column.states.slice(0, words, sizeof(std::uint64_t)), NumberType::UInt64, 0, true};
}

void defineRandom(nb::module_& module) {
    using detail::Streams;
    nb::class_<Streams>(module, "Random")
        .def("__init__",
             [](Streams* self, const char* generator, int gpu, std::size_t size, std::uint64_t seed,
                std::uint64_t stream, std::uint64_t first, const nb::bytes& directions) {
                 new (self) Streams(
                     generatorNamed(generator), deviceOf(gpu), size, {{seed, stream}, first},
                     {static_cast<const std::uint32_t*>(directions.data()), directions.size() / sizeof(std::uint32_t)});
             })
        .def_prop_ro("draws", drawsOf)
        .def("reseed", [](const Streams& self, std::uint64_t seed, std::uint64_t stream) {
            Handles::column(self).states.announceWrite("Random.reseed");
            self.reseed(seed, stream);
        });
}

void defineTally(nb::module_& module) {
    nb::class_<Tally>(module, "Tally")
        .def("reset",
             [](const Tally& self) {
                 detail::columnOf(self).buffer.announceWrite("Tally.reset");
                 self.reset(self.device());
             })
        .def("record_reset",
             [](const Tally& self, Pipeline& pipeline) {
                 pipeline.record(gpuOf(self.device()), [&](const Target& target) { self.reset(target); });
             })
        .def(
            "download",
            [](const Tally& self) {
                detail::columnOf(self).buffer.announceRead("Tally.result");
                TallyResult result = self.download();
                return std::tuple(valuesOf(std::move(result.total)), valuesOf(std::move(result.standardError)));
            },
            Released());

    nb::class_<PortableTally, Tally>(module, "PortableTally")
        .def("__init__",
             [](PortableTally* self, int gpu, const GivenAxes& axes, double resolution, int batches,
                const std::vector<PortableTally::Deposits>& parts) {
                 new (self) PortableTally({deviceOf(gpu), axesOf(axes), {resolution, batches}}, parts);
             })
        .def("deposits", &PortableTally::deposits);
}

}  // namespace

void defineMonteCarlo(nb::module_& module) {
    defineRandom(module);
    defineTally(module);
    module.def("check_axes", [](const char* owner, const GivenAxes& axes) { detail::tableOf(owner, axesOf(axes)); });
    module.def(
        "grid_table",
        [](const GivenAxes& axes, const nb::ndarray<const double, nb::c_contig, nb::device::cpu>& values,
           int components, bool nearest, std::optional<double> fill) {
            Outside outside = fill ? Outside(*fill) : Outside();
            if (nearest) outside = Outside::nearest();
            return valuesOf(detail::gridTable(axesOf(axes), {values.data(), values.size()}, components, outside));
        },
        "axes"_a, "values"_a, "components"_a, "nearest"_a, "fill"_a.none());
}

}  // namespace eagle::python
