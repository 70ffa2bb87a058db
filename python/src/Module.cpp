// The extension eagle._core. python/eagle/_core.pyi says what each name is for.
#include <eagle/data/detail/OnGpu.h>

#include "Call.h"
#include "Elimination.h"
#include "Gradients.h"
#include "MonteCarlo.h"
#include "Objects.h"
#include "Pipeline.h"
#include "Programs.h"
#include "Records.h"

namespace eagle::python {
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

void define(nb::module_& module) {
    nb::set_leak_warnings(false);  // the libraries' readers are kept to the end
    nb::register_exception_translator(translate);
    defineObjects(module);
    definePrograms(module);
    definePipeline(module);
    defineMonteCarlo(module);
    defineRecords(module);
    defineCall(module);
    defineElimination(module);
    defineGradients(module);
    module.attr("version") = EAGLE_VERSION;
    module.def("architecture", [](int gpu) { return detail::architectureOf(deviceOf(gpu)); });
    module.def("shut_down", stopReleasing, Released());
    guardForks();
}

}  // namespace
}  // namespace eagle::python

NB_MODULE(_core, module) { eagle::python::define(module); }  // NOLINT
