// A kernel node as it was recorded: its name, its shape and its arguments.
#pragma once

#include <eagle/cuda/detail/Driver.h>
#include <eagle/cuda/detail/Resizer.h>
#include <eagle/cuda/detail/Signature.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

namespace eagle::cuda::detail {

struct Argument {
    std::vector<std::byte> bytes;
    std::string type;  // empty if unknown
};

/// It only views the node, and is valid while the node's graph lives.
template <class = void> class KernelNode {
public:
    explicit KernelNode(cudaGraphNode_t node) : node_(node) {
        check(Driver::get().getKernelNode(node, &launch_), reading);
        if (launch_.func == nullptr) check(Driver::get().getFunction(&launch_.func, launch_.kern), reading);
    }

    cudaGraphNode_t node() const { return node_; }
    const CUDA_KERNEL_NODE_PARAMS& launch() const { return launch_; }
    std::string name() const { return signature().name; }

    RecordedShape shape() const {
        cudaLaunchAttributeValue value{};
        check(cudaGraphKernelNodeGetAttribute(node_, cudaLaunchAttributeClusterDimension, &value), reading);
        const bool line =
            launch_.gridDimY == 1 && launch_.gridDimZ == 1 && launch_.blockDimY == 1 && launch_.blockDimZ == 1;
        return {{launch_.gridDimX, launch_.blockDimX}, line, std::max(value.clusterDim.x, 1U)};
    }

    std::vector<Argument> arguments() const {
        // The driver marks the end of the list only by failing, which compute-sanitizer reports. The signature
        // spares that failure wherever it is known.
        const auto types = signature().parameters;
        std::vector<Argument> list;
        for (std::size_t k = 0; !types || k < types->size(); ++k) {
            std::size_t offset = 0;
            std::size_t width = 0;
            const cudaError_t status = Driver::get().getParameter(launch_.func, k, &offset, &width);
            if (status == cudaErrorInvalidValue) break;
            check(status, reading);
            const auto* value = launch_.kernelParams != nullptr ? static_cast<const std::byte*>(launch_.kernelParams[k])
                                                                : packedArguments() + offset;
            list.push_back({{value, value + width}, types ? (*types)[k] : ""});
        }
        return list;
    }

    /// The recorded value of the sizing's count argument, if it names one. Throws if that argument is no count.
    std::optional<std::int64_t> count(const Sizing& sizing, std::string_view operation) const {
        const auto index = Resizer::countIndexOf(sizing);
        if (!index) return std::nullopt;
        const auto refuse = [&](const auto&... cause) {
            fail(operation, "argument ", *index, " of kernel ", name(), " cannot be its count: ", cause...);
        };
        const std::vector<Argument> list = arguments();
        if (*index >= list.size()) refuse("the kernel has ", list.size(), " arguments, counted from 0");
        const auto& [bytes, type] = list[*index];
        const Category category = categoryOf(type);
        if (category == Category::Pointer || category == Category::Floating) {
            refuse("it is a ", type, ", not an integer");
        }
        if (bytes.size() != 4 && bytes.size() != 8) refuse("its width is ", bytes.size(), " bytes, not 4 or 8");
        std::int64_t value = 0;
        std::memcpy(&value, bytes.data(), bytes.size());  // every CUDA host is little-endian
        if (type == "int") value = static_cast<std::int32_t>(value);
        if (value < 0) refuse("it was recorded as ", value);
        return value;
    }

private:
    static constexpr std::string_view reading = "reading a kernel node";

    Signature signature() const {
        const char* symbol = nullptr;
        check(Driver::get().getName(&symbol, launch_.func), reading);
        return signatureOf(symbol);
    }

    // A launch through the driver may pass its arguments as one buffer, in a list of keys and values.
    const std::byte* packedArguments() const {
        for (void** entry = launch_.extra; entry != nullptr && *entry != nullptr; entry += 2) {
            if (reinterpret_cast<std::uintptr_t>(*entry) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
                return static_cast<const std::byte*>(entry[1]);
            }
        }
        fail(reading, "kernel ", name(), " was recorded without its arguments");
    }

    cudaGraphNode_t node_;
    CUDA_KERNEL_NODE_PARAMS launch_{};
};

}  // namespace eagle::cuda::detail
