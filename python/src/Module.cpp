// The extension eagle._core. python/eagle/_core.pyi says what each name is for.
//
// The extension does what happens at every call: a `Keyword` reads one argument, `Keywords` binds them to the plugin's
// columns, and `CallerArrays` orders the streams and releases the GIL.
//
// - A GPU has one `Device`, on the legacy default stream, so a `Random` or a pipeline serves calls from any stream.
// - A program may bring values of its own (`Traced.constants`). Programs that differ only in those share their loaded
//   code.
// - A pipeline only checks a `for_each` at first (`Recording::expect`), against a program without code. Once something
//   else follows, `_fusion.py` groups the waiting calls, and each group is compiled and recorded as one node.
// - During a call, a handler of our own passes `SIGINT` on to Python and sets the run's cancel flag (`Monitor.h`).
// - A thread lets go of queued calls' arrays in batches (`CallerArrays.cpp`), which spares each call an event. It waits
//   on a side stream, since any use of the legacy stream would spoil a capture of the user's.
// - The extension is built without nvcc. NVRTC compiles the kernels of reductions, compaction and loops, and the
//   library's host code takes their handles.
// - OpenMP's threads are ended before a fork, since the child would wait for them. Where OpenMP is too old for that,
//   the child opens no parallel region.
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
