// The extension eagle._core. python/eagle/_core.pyi says what each name is for.
#include <dlfcn.h>
#include <pthread.h>

#include "DefineCalls.h"
#include "DefinePrograms.h"

namespace eagle::python {

detail::KernelHandle kernelFor(const Device& device, const std::string& expression) {
    if (!device.isCuda()) return {};
    const nb::gil_scoped_acquire held;
    static std::map<std::pair<int, std::string>, detail::KernelHandle> known;
    const std::pair key{gpuOf(device), expression};
    if (const auto found = known.find(key); found != known.end()) return found->second;
    const nb::object compiled = nb::module_::import_("eagle._compile").attr("library_kernel")(expression, key.first);
    const auto image = nb::cast<nb::bytes>(compiled[0]);
    return known[key] = loadKernel(key.first, toString(image), nb::cast<std::string>(compiled[1]));
}

namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const auto* const fault = dynamic_cast<const detail::FaultError*>(&error);
        const char* kind = dynamic_cast<const ColumnError*>(&error) != nullptr ? "ColumnError" : "Error";
        std::optional<Outcome> outcome;
        if (fault != nullptr && fault->isStepLimit()) kind = "StepLimitError";
        if (fault != nullptr && fault->outcome) outcome = *static_cast<const Outcome*>(fault->outcome.get());
        const std::string words = error.what();  // a compiler's or a path's need not be UTF-8
        const nb::object message = nb::steal(PyUnicode_DecodeUTF8(words.data(), std::ssize(words), "replace"));
        const nb::object raised = nb::module_::import_("eagle._errors").attr("from_library")(kind, message, outcome);
        PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
}

/// A child would wait for ever for the OpenMP threads that stayed with its parent, so they end before a fork. The
/// OpenMP that PyTorch brings may be too old to do that, and the child then does without.
void guardForks() {
    static int (*pause)(omp_pause_resource_t) = nullptr;
    // A process may hold several OpenMP libraries, and only the one that runs our threads will do.
    if (Dl_info ours{}; dladdr(reinterpret_cast<void*>(&omp_get_thread_num), &ours) != 0) {
        if (void* const library = dlopen(ours.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
            pause = reinterpret_cast<decltype(pause)>(dlsym(library, "omp_pause_resource_all"));
        }
    }
    const auto before = [] {
        if (pause != nullptr) pause(omp_pause_soft);  // LLVM's reports a failure when it is already at rest
    };
    const auto inChild = [] {
        cpu::detail::threadsAreLost = pause == nullptr;
        forkedAfterGpu = usedGpu;
    };
    pthread_atfork(before, nullptr, inChild);
}

void define(nb::module_& module) {
    nb::set_leak_warnings(false);  // the libraries' readers are kept to the end
    nb::register_exception_translator(translate);
    defineObjects(module);
    definePrograms(module);
    defineCalls(module);
    module.attr("version") = EAGLE_VERSION;
    module.def("architecture", [](int gpu) { return detail::architectureOf(deviceOf(gpu)); });
    module.def("shut_down", [] { Keeper::get().stop(); }, Released());
    guardForks();
}

}  // namespace
}  // namespace eagle::python

NB_MODULE(_core, module) { eagle::python::define(module); }  // NOLINT
