// The array library that a Python type belongs to.
#pragma once

#include <unordered_map>

#include "Common.h"

namespace eagle::python {

/// What the hot path needs of an eagle._arrays.Library.
struct Library {
    explicit Library(const nb::object& library)
        : self(library),
          exporter(library.attr("export")),
          stream(library.attr("stream")),
          noteWrites(library.attr("note_writes")),
          immutable(nb::cast<bool>(library.attr("immutable"))),
          byValue(nb::cast<bool>(library.attr("by_value"))) {}

    /// Null for a type that is no array.
    static const Library* of(nb::handle type) {
        static auto& known = *new std::unordered_map<PyObject*, const Library*>;
        if (const auto found = known.find(type.ptr()); found != known.end()) return found->second;
        const nb::object library = nb::module_::import_("eagle._arrays").attr("library_of")(type);
        return known[type.inc_ref().ptr()] = library.is_none() ? nullptr : new Library(library);
    }

    nb::object self;
    nb::object exporter;
    nb::object stream;      // None if its current stream cannot be asked for
    nb::object noteWrites;  // None if it does not count writes
    bool immutable;
    bool byValue;
};

}  // namespace eagle::python
