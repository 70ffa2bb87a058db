// Reads what the caller gave for one column: a number, an array through DLPack, or one of the package's own objects.
// It takes only what a kernel can use in place. eagle._inputs makes that of the rest, and tries again.
#pragma once

#include <nanobind/ndarray.h>

#include "Devices.h"

namespace eagle::python {

/// What the hot path needs of an eagle._arrays.Library.
struct ArrayLibrary {
    nb::object self;
    nb::object exporter = self.attr("export");
    nb::object stream = self.attr("stream");           // None if its current stream cannot be asked for
    nb::object noteWrites = self.attr("note_writes");  // None if it does not count writes
    bool immutable = nb::cast<bool>(self.attr("immutable"));
    bool byValue = nb::cast<bool>(self.attr("by_value"));
};

/// A value with the role that it is to have, as eagle.table returns. A 2-D array that is marked as an input is known
/// to have a row for each component, however few samples it has.
struct Marked {
    Role role;
    nb::object value;
};

class Keyword {
public:
    Keyword(const char* operation, const char* column, nb::handle value);

    std::string name;
    Role role = Role::Parameter;  // an array is an input, until a kernel writes it
    NumberType type = NumberType::Bool;
    int components = 0;
    bool weak = false;
    std::optional<int> gpu;  // unless it goes with any device
    std::optional<std::size_t> length;

    plugin::detail::Constant constant;  // a number's value
    std::string layout;                 // the repr of what else a trace depends on
    nb::object object;                  // an eagle._objects.Placed

    // An array's.
    const ArrayLibrary* library = nullptr;
    nb::object array;  // only if its library counts writes
    std::shared_ptr<void> memory;
    bool readOnly = false;
    bool isVectors = false;

    Takes form() const { return traitsOf(role).takes; }
    bool isArray() const { return form() == Takes::Array; }
    std::size_t bytes() const { return length.value_or(1) * std::max(components, 1) * detail::sizeOf(type); }

    /// Whether its shape suggests a row for each sample.
    bool looksTransposed() const {
        return isArray() && !isVectors && std::cmp_greater(components, length.value_or(0)) && length > 0;
    }

    template <class... Parts> [[noreturn]] void refuse(const Parts&... cause) const {
        python::refuse(operation_, '\'', name, "' ", cause...);
    }

    /// The cold path, where Python finds the words.
    [[noreturn]] void complain(const char* function, const auto&... details) const {
        refuse(nb::cast<std::string>(nb::module_::import_("eagle._refusals").attr(function)(details...)));
    }

private:
    void read(nb::handle value);
    void readMarked(const Marked& marked);
    bool readNumber(nb::handle value);
    void readVector(nb::handle tuple);
    void readObject(nb::handle value);
    bool readArray(nb::handle value);
    bool readType(nb::dlpack::dtype dtype);
    void readDevice(nb::dlpack::device device);
    void readShape(const nb::dlpack::dltensor& tensor);

    const char* operation_;
};

}  // namespace eagle::python
