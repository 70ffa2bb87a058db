#include "Reduce.h"

#include <cxxabi.h>
#include <eagle/reduction/Reduce.h>

#include "Devices.h"

namespace eagle::python {
namespace {

constexpr const char* operation = "reduce";

/// As source code has it: without the inline namespace, which differs between compilers.
std::string nameOf(const std::type_info& type) {
    const std::unique_ptr<char, decltype(&std::free)> readable(
        abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
    const std::string name = readable.get();
    return name.substr(name.find("tree::"));
}

struct Request {
    const Target& target;
    const std::optional<detail::Only>& only;
    const Values& column;
    const Values* into;

    detail::Binder binder() const { return {operation, target, only}; }

    template <class Result> Buffer resultsFor(int count) const {
        if (into == nullptr) return binder().allocate(1, count * sizeof(Result));
        Buffer whole = into->buffer;
        if constexpr (!std::is_arithmetic_v<Result>) {  // `into` is only the index
            whole.memory = {whole.memory, static_cast<std::byte*>(whole.memory.get()) - offsetof(Result, index)};
            whole.bytes = sizeof(Result);
        }
        return whole;
    }

    /// Each component is a column of its own, as in a reduction of Vecs.
    template <class T, class Operator> Values run(const Operator& op) const {
        using Reducer = detail::tree::ReducerFor<Operator, T>;
        using Result = typename Reducer::Result;
        const Device& device = target.device();
        const std::size_t length = column.buffer.length;
        const int count = std::max(column.components, 1);
        const detail::KernelHandle kernel =
            device.isCuda() ? kernelFor(device, "tree::reduceKernel<" + nameOf(typeid(Reducer)) + ">")
                            : detail::KernelHandle();
        const Buffer results = resultsFor<Result>(count);
        for (int k = 0; k < count; ++k) {
            detail::Binder each = binder();
            const Buffer result = results.slice(k * sizeof(Result), 1, sizeof(Result));
            each.operation.touch(result.memory, result.bytes, true);
            const Buffer values = column.buffer.slice(k * length * sizeof(T), length, sizeof(T));
            detail::tree::reduceInto(each, op, detail::Handles::wrap<Array<T>>(values),
                                     detail::tree::Levels<Reducer>::allocate(operation, device, length),
                                     result.memory.get(), kernel);
        }
        if constexpr (std::is_arithmetic_v<Result>) {
            return {results, detail::numberTypeOf<Result>(), column.components, false, true};
        } else {  // as signed, the index of no sample is -1
            return {results.slice(offsetof(Result, index), 1, sizeof(std::int64_t)), NumberType::Int64, 0, false, true};
        }
    }

    template <class T> Values named(std::string_view op, unsigned ddof) const {
        if (op == "sum") return run<T>(Sum{});
        if (op == "min") return run<T>(Min{});
        if (op == "max") return run<T>(Max{});
        if (op == "mean") return run<T>(Mean{});
        if (op == "var") return run<T>(Variance{ddof});
        if (op == "all") return run<T>(All{});
        if (op == "any") return run<T>(Any{});
        if (column.components > 0) detail::fail(operation, op, " takes plain numbers: pass one row of the vectors");
        return op == "argmin" ? run<T>(ArgMin{}) : run<T>(ArgMax{});
    }
};

}  // namespace

Values reduce(const Target& target, const std::optional<detail::Only>& only, std::string_view op, unsigned ddof,
              const Values& column, const Values* into) {
    const Request request{target, only, column, into};
    return detail::withType(column.type, [&]<class T>(T) {
        if constexpr (std::is_same_v<T, bool>) {  // as bytes, which spares nine instantiations
            Values result = request.named<std::uint8_t>(op, ddof);
            if (result.type == NumberType::UInt8) result.type = NumberType::Bool;
            if (result.type == NumberType::UInt64) result.type = NumberType::Int64;
            return result;
        } else {
            return request.named<T>(op, ddof);
        }
    });
}

}  // namespace eagle::python
