// Reads what the caller gave for one column: a number, an array through DLPack, or one of the package's own objects.
// It takes only what a kernel can use in place. eagle._inputs makes that of the rest, and tries again.
#pragma once

#include <eagle/core/detail/Narrow.h>
#include <eagle/plugin/detail/Manifest.h>
#include <nanobind/ndarray.h>

#include <utility>

#include "Devices.h"
#include "Library.h"

namespace eagle::python {

/// What eagle.table returns.
struct Table {
    nb::object array;
};

/// An array that is known to have a row for each component, however few samples it has.
struct Vectors {
    nb::object array;
};

/// In the order of kindNames.
enum class Kind : std::uint8_t { Array, Scalar, Table, Random, Tally };
inline constexpr std::array kindNames{"array", "scalar", "table", "random", "tally"};

class Given {
public:
    Given(const char* operation, const char* column, nb::handle value) : name(column), operation_(operation) {
        if (PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr())) {
            readNumber(value);
        } else if (nb::isinstance<Table>(value)) {
            const nb::object& entries = nb::inst_ptr<Table>(value)->array;
            if (!readArray(entries) || kind != Kind::Array) complain("refuse_table", entries);
            if (constexpr int manyComponents = 64; looksTransposed() && components > manyComponents) {
                refuseShape(components, length.value_or(0));
            }
            kind = Kind::Table;
        } else if (nb::isinstance<Vectors>(value)) {
            marked = true;
            const nb::object& vectors = nb::inst_ptr<Vectors>(value)->array;
            if (!readArray(vectors)) complain("refuse_value", vectors);
        } else if (PyTuple_Check(value.ptr()) && nb::len(value) > 0) {
            readVector(value);
        } else if (!readArray(value) && !readNumber(value)) {
            readObject(value);
        }
    }

    std::string name;
    Kind kind = Kind::Scalar;
    NumberType type = NumberType::Bool;
    int components = 0;
    bool weak = false;
    std::optional<int> gpu;  // unless it goes with any device
    std::optional<std::size_t> length;

    plugin::detail::Constant constant;  // a number's value
    nb::object object;                  // an eagle._objects.Placed

    // An array's.
    const Library* library = nullptr;
    nb::object array;  // only if its library counts writes
    std::shared_ptr<void> memory;
    bool readOnly = false;
    bool marked = false;  // as Vectors

    std::size_t elementBytes() const { return detail::sizeOf(type); }
    std::size_t bytes() const { return length.value_or(1) * std::max(components, 1) * elementBytes(); }

    template <class... Parts> [[noreturn]] void refuse(const Parts&... cause) const {
        python::refuse(operation_, '\'', name, "' ", cause...);
    }

    /// Whether its shape suggests a row for each sample.
    bool looksTransposed() const {
        return kind == Kind::Array && !marked && std::cmp_greater(components, length.value_or(0)) && length > 0;
    }

    std::string transposing() const {
        return text("If its rows are the samples, pass eagle.vectors(", name, ", sample_axis=0)");
    }

    [[noreturn]] void refuseShape(std::size_t rows, std::size_t samples, const std::string& more = "") const {
        refuse("has the shape (", rows, ", ", samples, "), which would be ", samples, " vectors of ", rows,
               " components. ", transposing(), more);
    }

private:
    // The start of DLPack's DLManagedTensorVersioned.
    struct Versioned {
        std::uint32_t major, minor;
        void* context;
        void (*deleter)(Versioned*);
        std::uint64_t flags;
        nb::dlpack::dltensor tensor;
    };

    /// The cold path, where Python finds the words.
    [[noreturn]] void complain(const char* function, const auto&... details) const {
        refuse(nb::cast<std::string>(nb::module_::import_("eagle._refusals").attr(function)(details...)));
    }

    bool readNumber(nb::handle value) {
        if (PyFloat_Check(value.ptr())) {
            type = NumberType::Float64;
            constant.push_back(PyFloat_AsDouble(value.ptr()));
        } else if (PyLong_Check(value.ptr())) {
            int overflow = 0;
            constant.push_back(PyLong_AsLongLongAndOverflow(value.ptr(), &overflow));
            type = PyBool_Check(value.ptr()) ? NumberType::Bool : NumberType::Int64;
            if (std::uint64_t large = 0; overflow != 0) {
                if (!nb::try_cast(value, large)) refuse("does not fit in 64 bits. Pass it as a float");
                type = NumberType::UInt64;
                constant.back() = large;
            }
        } else {
            return false;
        }
        weak = true;
        return true;
    }

    void readVector(nb::handle tuple) {
        weak = true;
        for (const nb::handle item : tuple) {
            const Given part(operation_, name.c_str(), item);
            if (part.constant.size() != 1) complain("refuse_value", tuple);
            type = std::max(type, part.type);
            weak &= part.weak;
            constant.push_back(part.constant[0]);
        }
        components = static_cast<int>(constant.size());
    }

    void readObject(nb::handle value) {
        const nb::object traits = nb::getattr(value, "_traits", nb::none());
        if (!nb::isinstance<nb::tuple>(traits)) complain("refuse_value", value);
        kind = static_cast<Kind>(nb::cast<int>(traits[0]));
        type = numberTypeNamed(nb::cast<const char*>(traits[1]));
        components = nb::cast<int>(traits[2]);
        gpu = nb::cast<std::optional<int>>(value.attr("_gpu"));
        length = nb::cast<std::optional<std::size_t>>(value.attr("_size"));
        object = nb::borrow(value);
    }

    // The capsule is held and never consumed, so its own destructor ends the export.
    bool readArray(nb::handle value) {
        library = Library::of(value.type());
        if (library == nullptr) return false;
        nb::object capsule;
        try {
            capsule = library->exporter(value);
        } catch (const nb::python_error& error) {
            if (!error.matches(PyExc_Exception)) throw;
            complain("refuse_export", value, error.value());
        }
        readOnly = library->immutable;
        if (!library->noteWrites.is_none()) array = nb::borrow(value);
        const nb::dlpack::dltensor* tensor = nullptr;
        if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0) {
            constexpr std::uint64_t isReadOnly = 1;
            constexpr std::uint64_t isCopied = 2;  // so what is written to it would be lost
            const auto* const managed =
                static_cast<Versioned*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
            if (managed->major != 1) refuse("comes in DLPack version ", managed->major, ", but only 1 is known");
            readOnly |= (managed->flags & (isReadOnly | isCopied)) != 0;
            tensor = &managed->tensor;
        } else {
            tensor = static_cast<nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
            if (tensor == nullptr) throw nb::python_error();
        }
        if (!readType(tensor->dtype)) complain("refuse_dtype", value);
        readDevice(tensor->device);
        if (tensor->data == nullptr && std::count(tensor->shape, tensor->shape + tensor->ndim, 0) == 0) {
            refuse(
                "has a shape but no memory, as a placeholder or a freed array does. Pass an array that holds values");
        }
        memory = ownedBy(capsule, static_cast<std::byte*>(tensor->data) + tensor->byte_offset);
        readShape(*tensor);
        return true;
    }

    bool readType(nb::dlpack::dtype dtype) {
        for (std::size_t k = 0; k < detail::numberTypeNames.size(); ++k) {
            type = static_cast<NumberType>(k);
            if (detail::withType(type, []<class T>(T) { return nb::dtype<T>(); }) == dtype) return true;
        }
        return false;
    }

    void readDevice(nb::dlpack::device device) {
        using namespace nb::device;
        const int where = device.device_type;
        if (where == nb::device::cpu::value || where == cuda_host::value) {
            gpu = theCpu;
        } else if (where == nb::device::cuda::value || where == cuda_managed::value) {
            gpu = device.device_id;
        } else {
            refuse("is on a device of DLPack's type ", where, ". Move it to the CPU or to a CUDA GPU");
        }
    }

    void readShape(const nb::dlpack::dltensor& tensor) {
        if (tensor.ndim > 2) {
            refuse("has ", tensor.ndim, " dimensions, but a column has the shape (n,), or (k, n) for vectors. Pass ",
                   name, ".reshape(-1), which shares a contiguous array's memory");
        }
        const bool empty = std::count(tensor.shape, tensor.shape + tensor.ndim, 0) > 0;
        if (!empty && reinterpret_cast<std::uintptr_t>(memory.get()) % elementBytes() != 0) {
            refuse("is not aligned for its type. Pass a copy");
        }
        if (tensor.ndim == 0) {
            readValue();
            return;
        }

        kind = Kind::Array;
        const std::int64_t samples = tensor.shape[tensor.ndim - 1];
        const std::int64_t rows = tensor.ndim == 2 ? tensor.shape[0] : 1;
        constexpr int most = plugin::detail::maxComponents;
        if (marked && rows > most) refuse("has ", rows, " components, but the limit is ", most);
        if (marked && rows == 0) refuse("has vectors without any component");
        if (rows == 0 || rows > most) refuseShape(rows, samples);
        length = samples;
        components = tensor.ndim == 2 ? static_cast<int>(rows) : 0;
        if (tensor.strides == nullptr || empty) return;
        if ((samples > 1 && tensor.strides[tensor.ndim - 1] != 1) || (rows > 1 && tensor.strides[0] != samples)) {
            refuse("is a strided view, which its library cannot copy for a kernel. Pass a contiguous copy");
        }
    }

    /// An array without dimensions is a number. One on the CPU goes with any device, by its value.
    void readValue() {
        if (gpu != theCpu) return;
        constant = {detail::widen(type, memory.get())};
        gpu.reset();
        if (library->byValue) memory.reset();
    }

    const char* operation_;
};

}  // namespace eagle::python
