// GPU code that is loaded at run time. Nothing of CUDA is touched until a call goes to a GPU.
#pragma once

#include <eagle/data/Device.h>
#include <eagle/run/detail/KernelHandle.h>
#if EAGLE_CUDA
#include <eagle/cuda/detail/Driver.h>
#endif

#include <map>
#include <mutex>

namespace eagle::plugin::detail {

class GpuLibrary {
public:
    explicit GpuLibrary(std::vector<std::string> images) : images_(std::move(images)) {}

    bool empty() const { return images_.empty(); }

#if EAGLE_CUDA
    ~GpuLibrary() {
        if (libraries_.empty()) return;
        const eagle::detail::GpuScope scope(lastGpu_);
        libraries_.clear();
    }

    /// From the first image that has code for the device. It lives as long as this library.
    eagle::detail::KernelHandle kernel(const char* operation, const Device& device, const std::string& name) const {
        const int gpu = eagle::detail::backendOf(device).gpu();
        const std::lock_guard lock(mutex_);
        if (const auto known = kernels_.find({gpu, name}); known != kernels_.end()) return known->second;

        const eagle::detail::GpuScope scope(gpu);
        lastGpu_ = gpu;
        cudaError_t status = cudaErrorNoKernelImageForDevice;
        for (const std::string& image : images_) {
            CUfunction function = nullptr;
            status = find(image, name, function);
            if (status == cudaErrorMemoryAllocation) cuda::detail::check(status, operation);  // no fault of the code
            if (status != cudaSuccess) continue;
            return kernels_.try_emplace({gpu, name}, function).first->second;
        }
        eagle::detail::fail(operation, "its GPU code does not load on ", device.description(), ": ",
                            cudaGetErrorString(status), " (", cudaGetErrorName(status),
                            "). Build it again for this GPU, or update the driver");
    }
#else
    eagle::detail::KernelHandle kernel(const char*, const Device&, const std::string&) const { return {}; }
#endif

private:
    std::vector<std::string> images_;

#if EAGLE_CUDA
    using Driver = cuda::detail::Driver;

    static cudaError_t unload(CUlibrary library) noexcept { return Driver::get().unloadLibrary(library); }

    /// The driver may put off reading an image until a kernel's attributes are asked for.
    cudaError_t find(const std::string& image, const std::string& name, CUfunction& function) const {
        auto& library = libraries_[&image];
        if (!library) {
            CUlibrary loaded = nullptr;
            const cudaError_t status = Driver::get().load(loaded, image);
            if (status != cudaSuccess) return status;
            library.reset(loaded);
        }
        const cudaError_t status = Driver::get().findFunction(function, library.get(), name);
        int registers = 0;
        return status != cudaSuccess ? status
                                     : Driver::get().getAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    }

    mutable std::mutex mutex_;
    mutable int lastGpu_ = 0;
    mutable std::map<const std::string*, cuda::detail::Owned<CUlibrary, unload>> libraries_;
    mutable std::map<std::pair<int, std::string>, eagle::detail::KernelHandle> kernels_;
#endif
};

}  // namespace eagle::plugin::detail
