#include "Objects.h"

#include <eagle/filtering/Scanner.h>

#include "Keyword.h"
#include "Monitor.h"

namespace eagle::python {
namespace {

/// An array in the buffer's memory, which it keeps alive.
template <class Framework>
nb::object arrayOn(const Buffer& buffer, NumberType type, const std::vector<std::size_t>& shape) {
    static double nothing = 0;
    const nb::capsule owner(new Buffer(buffer), [](void* own) noexcept { delete static_cast<Buffer*>(own); });
    const int gpu = gpuOf(buffer.device);
    return nb::cast(
        nb::ndarray<Framework>(buffer.memory ? buffer.memory.get() : &nothing, shape.size(), shape.data(), owner,
                               nullptr, detail::withType(type, []<class T>(T) { return nb::dtype<T>(); }),
                               gpu == theCpu ? +nb::device::cpu::value : +nb::device::cuda::value, std::max(gpu, 0)));
}

/// A flat NumPy array. It shares a CPU result's memory.
nb::object toHost(const Values& values) {
    Buffer host = values.buffer;
    if (host.device.isCuda()) {
        const nb::gil_scoped_release released;
        host = Buffer::allocate("download", deviceOf(theCpu), values.buffer.bytes, 1, false);
        detail::backendOf(deviceOf(gpuOf(values.buffer.device)))
            .download("download", host.memory.get(), values.buffer.memory.get(), host.bytes);
    }
    return arrayOn<nb::numpy>(host, values.type, {host.bytes / detail::sizeOf(values.type)});
}

Values allocate(int gpu, const char* type, std::size_t length, bool zeroed) {
    const NumberType numbers = numberTypeNamed(type);
    return {Buffer::allocate("derivative", deviceOf(gpu), length, detail::sizeOf(numbers), zeroed), numbers, 0, true};
}

void assign(const Values& to, const Values& from) {
    if (to.buffer.bytes != from.buffer.bytes) refuse("copy", "the values have another size");
    detail::copyWithin("copy", to.buffer.device, to.buffer.memory.get(), from.buffer.memory.get(), to.buffer.bytes);
}

void upload(const Values& values, const nb::bytes& bytes) {
    if (bytes.size() != values.buffer.bytes) refuse("Scalar", "the value has another size");
    values.buffer.announceWrite("Scalar.value");
    detail::backendOf(deviceOf(gpuOf(values.buffer.device)))
        .upload("Scalar", values.buffer.memory.get(), bytes.c_str(), bytes.size());
}

Values fromHost(const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& array, const char* type, int components,
                int gpu) {
    const std::size_t width = std::max(components, 1);
    const Buffer buffer =
        Buffer::allocate("copy", deviceOf(gpu), array.size() / width, width * array.itemsize(), false);
    detail::backendOf(buffer.device).upload("copy", buffer.memory.get(), array.data(), buffer.bytes);
    return {buffer, numberTypeNamed(type), components, false};
}

Values sliceOf(const Values& values, std::size_t first, std::size_t count) {
    const Buffer& all = values.buffer;
    if (first > all.length || count > all.length - first) refuse("slice", "it reaches beyond the values");
    const std::size_t size = detail::sizeOf(values.type);
    const std::size_t width = std::max(values.components, 1);
    const Buffer part = Buffer::allocate("copy", all.device, count, width * size, false);
    for (std::size_t c = 0; c < width && count > 0; ++c) {
        detail::copyWithin("copy", all.device, static_cast<std::byte*>(part.memory.get()) + c * count * size,
                           static_cast<const std::byte*>(all.memory.get()) + (c * all.length + first) * size,
                           count * size);
    }
    return {part, values.type, values.components, false};
}

}  // namespace

void defineObjects(nb::module_& module) {
    nb::class_<Values>(module, "Values")
        .def("__init__",
             [](Values* self, int gpu, const char* type, int components, const nb::bytes& bytes) {
                 const Values values{Buffer::allocate("Scalar", deviceOf(gpu), 1, bytes.size(), false),
                                     numberTypeNamed(type), components, false, true};
                 upload(values, bytes);
                 new (self) Values(values);
             })
        .def_prop_ro("gpu", [](const Values& self) { return gpuOf(self.buffer.device); })
        .def_prop_ro("dtype", [](const Values& self) { return std::string(name(self.type)); })
        .def_prop_ro("length", [](const Values& self) { return self.buffer.length; })
        .def_ro("components", &Values::components)
        .def_prop_ro("awaits_compact", [](const Values& self) { return self.buffer.awaitsScanner(); })
        .def("announce_read", [](const Values& self, const char* operation) { self.buffer.announceRead(operation); })
        .def_static("from_host", fromHost, "array"_a, "dtype"_a, "components"_a = 0, "gpu"_a = theCpu)
        .def_static("allocate", allocate)
        .def("assign", assign)
        .def("shaped",
             [](const Values& self, const std::vector<std::size_t>& shape) {
                 return arrayOn<nb::array_api>(self.buffer, self.type, shape);
             })
        .def("slice", sliceOf)
        .def("to_host", toHost)
        .def("upload", upload);

    nb::class_<Marked>(module, "Marked")
        .def(
            "__init__",
            [](Marked* self, const char* role, nb::object value) {
                new (self) Marked{roleNamed(role), std::move(value)};
            },
            "role"_a, "value"_a.none())
        .def_prop_ro("role", [](const Marked& self) { return traitsOf(self.role).name; })
        .def_ro("value", &Marked::value);

    nb::class_<filtering::Scanner>(module, "Scanner")
        .def_prop_ro("only", [](const filtering::Scanner& self) { return only(self); })
        .def_prop_ro("indices", [](const filtering::Scanner& self) { return Values::of(self.indices(), false); })
        .def_prop_ro("count", [](const filtering::Scanner& self) { return Values::of(self.count(), false, true); });

    nb::class_<Outcome>(module, "Outcome")
        .def("__init__",
             [](Outcome* self, const Values& status, const Values& steps) {
                 new (self) Outcome{Handles::wrap<Array<Status>>(status.buffer),
                                    Handles::wrap<Array<std::uint32_t>>(steps.buffer)};
             })
        .def_prop_ro("status", [](const Outcome& self) { return statusesOf(self.status); })
        .def_prop_ro("steps", [](const Outcome& self) { return Values::of(self.steps, false); });

    nb::class_<Monitor>(module, "Monitor")
        .def(nb::init<>())
        .def("reset", &Monitor::reset)
        .def("cancel", [](const Monitor& self) { self.progress().cancel(); })
        .def_prop_ro("finished", [](const Monitor& self) { return self.progress().finished(); })
        .def_prop_ro("total", [](const Monitor& self) { return self.progress().total(); });
}

}  // namespace eagle::python
