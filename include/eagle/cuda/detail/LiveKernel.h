// A kernel node of an instantiated graph. It remembers what the driver was told, and tells it only what changes.
#pragma once

#include <eagle/cuda/ComputeBlocks.h>
#include <eagle/cuda/detail/KernelNode.h>
#include <eagle/cuda/detail/Resizer.h>

#include <cstring>
#include <optional>
#include <span>
#include <vector>

namespace eagle::cuda::detail {

/// A caller's value for the kernel argument `index`.
struct NewArgument {
    template <class T>
    NewArgument(std::size_t position, const T& value)
        : index(position),
          address(static_cast<const void*>(std::addressof(value))),
          width(sizeof(T)),
          category(categoryOf<T>()) {}

    std::size_t index;
    const void* address;
    std::size_t width;
    Category category;
};

template <class = void> class LiveKernel {
public:
    LiveKernel(cudaGraphExec_t exec, cudaGraphNode_t node, const Sizing& sizing, std::string_view operation)
        : exec_(exec),
          kernel_(node),
          recorded_(kernel_.shape()),
          resizer_(sizing, recorded_, kernel_.count(sizing, operation), multiprocessorCount(operation)),
          countIndex_(Resizer::countIndexOf(sizing)),
          sent_{recorded_.blocks, kernel_.count(sizing, operation)} {}

    std::optional<std::int64_t> capacity() const { return resizer_.capacity(); }

    /// Takes effect at the next `update`, as do new arguments.
    void setSizing(const Sizing& sizing, std::string_view operation) {
        resizer_ = Resizer(sizing, recorded_, kernel_.count(sizing, operation), multiprocessorCount(operation));
        countIndex_ = Resizer::countIndexOf(sizing);
        stale_ = true;
    }

    std::size_t argumentCount() { return arguments().size(); }

    /// Checks all the values before it takes any.
    void setArguments(std::span<const NewArgument> values, std::string_view operation) {
        for (const NewArgument& value : values) checkArgument(value, operation);
        for (const NewArgument& value : values) {
            std::memcpy(arguments_[value.index].bytes.data(), value.address, value.width);
        }
        stale_ = true;
    }

    /// Notes the logical size, if one is set, and the node's switch. Returns whether an `update` is due.
    bool want(std::optional<std::int64_t> size, bool enabled) {
        wanted_ = size ? resizer_(*size) : Resized{recorded_.blocks, {}};
        shouldRun_ = enabled && wanted_.blocks.grid > 0;  // CUDA refuses a grid of 0
        return needsPatch() || shouldRun_ != runs_;
    }

    void update(std::string_view operation) {
        if (needsPatch()) patch(operation);
        if (shouldRun_ != runs_) check(cudaGraphNodeSetEnabled(exec_, kernel_.node(), shouldRun_), operation);
        runs_ = shouldRun_;
    }

private:
    bool needsPatch() const { return shouldRun_ && (stale_ || wanted_ != sent_); }

    // Copied on first need: most kernels only ever change their grid.
    std::vector<Argument>& arguments() {
        if (arguments_.empty()) {
            arguments_ = kernel_.arguments();
            addresses_.resize(arguments_.size());
        }
        return arguments_;
    }

    void checkArgument(const NewArgument& value, std::string_view operation) {
        const auto refuse = [&](const auto&... cause) {
            fail(operation, "argument ", value.index, " of kernel ", kernel_.name(), cause...);
        };
        if (value.index >= argumentCount()) refuse(" does not exist: it has ", argumentCount(), ", counted from 0");
        const auto& [bytes, type] = arguments_[value.index];
        if (value.width != bytes.size()) refuse(" is ", bytes.size(), " bytes wide, but the value is ", value.width);
        const Category category = categoryOf(type);
        if (category != Category::Unknown && value.category != Category::Unknown && category != value.category) {
            refuse(" is of type ", type, ", but the value is not");
        }
    }

    void patch(std::string_view operation) {
        CUDA_KERNEL_NODE_PARAMS launch = kernel_.launch();
        launch.gridDimX = wanted_.blocks.grid;
        launch.blockDimX = wanted_.blocks.block;
        if (countIndex_ || !arguments_.empty()) {
            for (std::size_t k = 0; k < argumentCount(); ++k) addresses_[k] = arguments_[k].bytes.data();
            if (countIndex_ && wanted_.count) addresses_[*countIndex_] = &*wanted_.count;  // its low half, if 32-bit
            launch.kernelParams = addresses_.data();
            launch.extra = nullptr;
        }
        check(Driver::get().setKernelNode(exec_, kernel_.node(), &launch), operation);
        sent_ = wanted_;
        stale_ = false;
    }

    cudaGraphExec_t exec_;
    KernelNode<> kernel_;
    RecordedShape recorded_;
    Resizer resizer_;
    std::optional<std::size_t> countIndex_;
    std::vector<Argument> arguments_;
    std::vector<void*> addresses_;
    Resized sent_;
    Resized wanted_;
    bool stale_ = false;
    bool runs_ = true;
    bool shouldRun_ = true;
};

}  // namespace eagle::cuda::detail
