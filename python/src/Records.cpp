#include "Records.h"

#include <eagle/plugin/detail/RecordFormat.h>
#include <eagle/records/History.h>

#include "Pipeline.h"

namespace eagle::python {

void defineRecords(nb::module_& module) {
    using detail::HistoryStore;
    using plugin::detail::Rows;

    const nb::class_<detail::Only> only(module, "Only");

    nb::class_<plugin::Column>(module, "Column").def_prop_ro("fields", [](const plugin::Column& self) {
        std::vector<std::tuple<std::string, std::string, int>> fields;
        for (const plugin::Field& field : plugin::detail::fieldsOf(self))
            fields.emplace_back(field.name, name(field.type), field.components);
        return fields;
    });

    nb::class_<Rows>(module, "Rows")
        .def("__init__",
             [](Rows* self, int gpu, std::size_t samples, std::size_t capacity, const plugin::Column& column) {
                 new (self) Rows{std::make_shared<detail::RecordStore>("Records", deviceOf(gpu), samples, capacity,
                                                                       plugin::detail::formatOf(column)),
                                 column.type, column.components};
             })
        .def_prop_ro("count",
                     [](const Rows& self) { return Values{self.store->count(), NumberType::Int64, 0, false, true}; })
        .def_prop_ro("offsets",
                     [](const Rows& self) { return Values{self.store->offsets, NumberType::Int64, 0, false}; })
        .def_prop_ro("only", [](const Rows& self) { return self.store->only(); })
        .def("field",
             [](const Rows& self, std::size_t k, const char* type, int components) {
                 return Values{self.store->fields.at(k), numberTypeNamed(type), components, false};
             })
        .def(
            "row_count",
            [](const Rows& self, const char* operation, const char* cure) {
                return self.store->rowCount(operation, cure);
            },
            Released());

    nb::class_<HistoryStore>(module, "History")
        .def("__init__",
             [](HistoryStore* self, const Values& scalar, std::size_t capacity) {
                 new (self) HistoryStore(scalar.buffer.device, capacity, scalar.buffer.bytes);
             })
        .def("record",
             [](const HistoryStore& self, Pipeline& pipeline, const Values& scalar) {
                 const int gpu = gpuOf(scalar.buffer.device);
                 const auto kernel = kernelFor(scalar.buffer.device, "historyKernel<HistoryStep>");
                 pipeline.record(gpu, [&](const Target& target) { self.reset(target); }, /*outermost=*/true);
                 pipeline.record(gpu, [&](const Target& target) { self.add(target, scalar.buffer, kernel); });
             })
        .def(
            "filled",
            [](const HistoryStore& self, const Values& scalar) {
                return Values{self.filled("History.values"), scalar.type, 0, false};
            },
            Released());
}

}  // namespace eagle::python
