#include "Keyword.h"

#include <eagle/core/detail/Narrow.h>

#include <unordered_map>

namespace eagle::python {
namespace {

// The start of DLPack's DLManagedTensorVersioned.
struct Versioned {
    std::uint32_t major, minor;
    void* context;
    void (*deleter)(Versioned*);
    std::uint64_t flags;
    nb::dlpack::dltensor tensor;
};

/// Null for a type that is no array.
const ArrayLibrary* libraryOf(nb::handle type) {
    static auto& known = *new std::unordered_map<PyObject*, const ArrayLibrary*>;
    if (const auto found = known.find(type.ptr()); found != known.end()) return found->second;
    const nb::object library = nb::module_::import_("eagle._arrays").attr("library_of")(type);
    return known[type.inc_ref().ptr()] = library.is_none() ? nullptr : new ArrayLibrary{library};
}

/// `address`, which keeps `owner` alive. Any thread may drop it.
std::shared_ptr<void> ownedBy(nb::object owner, void* address) {
    return {address, [object = owner.release().ptr()](void*) {
                if (Py_IsInitialized() == 0) return;
                const PyGILState_STATE state = PyGILState_Ensure();
                Py_DECREF(object);
                PyGILState_Release(state);
            }};
}

}  // namespace

Keyword::Keyword(const char* operation, const char* column, nb::handle value) : name(column), operation_(operation) {
    if (PyFloat_CheckExact(value.ptr()) || PyLong_CheckExact(value.ptr())) {
        readNumber(value);
    } else if (nb::isinstance<Marked>(value)) {
        readMarked(*nb::inst_ptr<Marked>(value));
    } else {
        read(value);
    }
}

void Keyword::read(nb::handle value) {
    if (PyTuple_Check(value.ptr()) && nb::len(value) > 0) {
        readVector(value);
    } else if (!readArray(value) && !readNumber(value)) {
        readObject(value);
    }
}

void Keyword::readMarked(const Marked& marked) {
    const bool takesValue = traitsOf(marked.role).takes == Takes::Value;
    isVectors = marked.role == Role::Input;
    takesValue ? read(marked.value) : void(readArray(marked.value));
    if (form() != (takesValue ? Takes::Value : Takes::Array)) complain("refuse_marked", marked);
    if (constexpr int manyComponents = 64; looksTransposed() && components > manyComponents) {
        complain("refuse_shape", name, components, length);
    }
    role = marked.role;
    weak = false;
}

bool Keyword::readNumber(nb::handle value) {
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

void Keyword::readVector(nb::handle tuple) {
    weak = true;
    for (const nb::handle item : tuple) {
        const Keyword part(operation_, name.c_str(), item);
        if (part.constant.size() != 1) complain("refuse_value", tuple);
        type = std::max(type, part.type);
        weak &= part.weak;
        constant.push_back(part.constant[0]);
    }
    components = static_cast<int>(constant.size());
}

void Keyword::readObject(nb::handle value) {
    const nb::object traits = nb::getattr(value, "_traits", nb::none());
    if (!nb::isinstance<nb::tuple>(traits)) complain("refuse_value", value);
    role = roleNamed(nb::cast<const char*>(traits[0]));
    type = numberTypeNamed(nb::cast<const char*>(traits[1]));
    components = nb::cast<int>(traits[2]);
    gpu = nb::cast<std::optional<int>>(value.attr("_gpu"));
    length = nb::cast<std::optional<std::size_t>>(value.attr("_size"));
    if (const nb::object own = value.attr("_layout"); nb::len(own) > 0) layout = nb::repr(own).c_str();
    object = nb::borrow(value);
}

// The capsule is held and never consumed, so its own destructor ends the export.
bool Keyword::readArray(nb::handle value) {
    library = libraryOf(value.type());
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
        const auto* const managed = static_cast<Versioned*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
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
        refuse("has a shape but no memory, as a placeholder or a freed array does. Pass an array that holds values");
    }
    auto* const data = static_cast<std::byte*>(tensor->data);
    memory = ownedBy(capsule, data == nullptr ? data : data + tensor->byte_offset);
    readShape(*tensor);
    return true;
}

bool Keyword::readType(nb::dlpack::dtype dtype) {
    for (std::size_t k = 0; k < detail::numberTypeNames.size(); ++k) {
        type = static_cast<NumberType>(k);
        if (detail::withType(type, []<class T>(T) { return nb::dtype<T>(); }) == dtype) return true;
    }
    return false;
}

void Keyword::readDevice(nb::dlpack::device device) {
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

void Keyword::readShape(const nb::dlpack::dltensor& tensor) {
    if (tensor.ndim > 2) {
        refuse("has ", tensor.ndim, " dimensions, but a column has the shape (n,), or (k, n) for vectors. Pass ", name,
               ".reshape(-1), which shares a contiguous array's memory");
    }
    const bool empty = std::count(tensor.shape, tensor.shape + tensor.ndim, 0) > 0;
    if (!empty && reinterpret_cast<std::uintptr_t>(memory.get()) % detail::sizeOf(type) != 0) {
        refuse("is not aligned for its type. Pass a copy");
    }
    if (tensor.ndim == 0) {  // a number, and one on the CPU goes with any device by its value
        if (gpu != theCpu) return;
        constant = {detail::widen(type, memory.get())};
        gpu.reset();
        if (library->byValue) memory.reset();
        return;
    }

    role = Role::Input;
    const std::int64_t samples = tensor.shape[tensor.ndim - 1];
    const std::int64_t rows = tensor.ndim == 2 ? tensor.shape[0] : 1;
    constexpr int most = plugin::detail::maxRowLength;
    if (isVectors && rows > most) refuse("has ", rows, " components, but the limit is ", most);
    if (isVectors && rows == 0) refuse("has vectors without any component");
    if (rows == 0 || rows > most) complain("refuse_shape", name, rows, samples);
    length = samples;
    components = tensor.ndim == 2 ? static_cast<int>(rows) : 0;
    if (tensor.strides == nullptr || empty) return;
    if ((samples > 1 && tensor.strides[tensor.ndim - 1] != 1) || (rows > 1 && tensor.strides[0] != samples)) {
        refuse("is a strided view, which its library cannot copy for a kernel. Pass a contiguous copy");
    }
}

}  // namespace eagle::python
