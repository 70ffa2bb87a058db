// The few calls made to the CUDA driver directly, and all that differs between CUDA 12 and 13.
//
// The runtime cannot read a kernel node that a library launched through the driver, nor leave a thread without a
// context, and before CUDA 12.8 it cannot load code. The calls are looked up through the runtime, so a program need not
// link the driver, and still starts on a machine without one.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/Check.h>

namespace eagle::cuda::detail {

/// A driver function as CUDA 12.4 declares it. If the driver lacks it, each call of it fails and says why.
template <class Function> class DriverCall {
public:
    DriverCall(const char* name) noexcept {
#if CUDART_VERSION >= 12050
        const cudaError_t status = cudaGetDriverEntryPointByVersion(name, &function_, 12040, cudaEnableDefault);
#else
        const cudaError_t status = cudaGetDriverEntryPoint(name, &function_, cudaEnableDefault);
#endif
        ignore(status);
        if (status != cudaSuccess && status != cudaErrorInvalidValue) absence_ = status;
    }

    /// The runtime's codes have the driver's numbers.
    template <class... Arguments> cudaError_t operator()(Arguments... arguments) const noexcept {
        if (function_ == nullptr) return absence_;
        return static_cast<cudaError_t>(reinterpret_cast<Function*>(function_)(arguments...));
    }

private:
    void* function_ = nullptr;
    cudaError_t absence_ = cudaErrorCallRequiresNewerDriver;
};

// The forms of these calls that know of edge data.
#if CUDART_VERSION >= 13000
inline constexpr auto addNode = cudaGraphAddNode;
inline constexpr auto getDependencies = cudaGraphNodeGetDependencies;
inline constexpr auto getCaptureInfo = cudaStreamGetCaptureInfo;
#else
inline constexpr auto addNode = cudaGraphAddNode_v2;
inline constexpr auto getDependencies = cudaGraphNodeGetDependencies_v2;
inline constexpr auto getCaptureInfo = cudaStreamGetCaptureInfo_v3;
#endif

struct Driver {
    static const Driver& get() noexcept {
        static const Driver driver;
        return driver;
    }

    DriverCall<decltype(cuDeviceGet)> getDevice = "cuDeviceGet";
    DriverCall<decltype(cuDevicePrimaryCtxRetain)> retainPrimaryContext = "cuDevicePrimaryCtxRetain";
    DriverCall<decltype(cuCtxGetCurrent)> getContext = "cuCtxGetCurrent";
    DriverCall<decltype(cuCtxSetCurrent)> setContext = "cuCtxSetCurrent";
    DriverCall<decltype(cuCtxGetId)> getContextId = "cuCtxGetId";
    DriverCall<decltype(cuPointerGetAttributes)> getPointerAttributes = "cuPointerGetAttributes";

    DriverCall<decltype(cuGraphNodeGetType)> getNodeType = "cuGraphNodeGetType";
    DriverCall<decltype(cuGraphKernelNodeGetParams)> getKernelNode = "cuGraphKernelNodeGetParams";
    DriverCall<decltype(cuGraphExecKernelNodeSetParams)> setKernelNode = "cuGraphExecKernelNodeSetParams";

    DriverCall<decltype(cuLibraryLoadData)> loadLibrary = "cuLibraryLoadData";
    DriverCall<decltype(cuLibraryGetKernel)> getKernel = "cuLibraryGetKernel";
    DriverCall<decltype(cuLibraryUnload)> unloadLibrary = "cuLibraryUnload";
    DriverCall<decltype(cuKernelGetFunction)> getFunction = "cuKernelGetFunction";
    DriverCall<decltype(cuFuncGetName)> getName = "cuFuncGetName";
    DriverCall<decltype(cuFuncGetParamInfo)> getParameter = "cuFuncGetParamInfo";
    DriverCall<decltype(cuFuncGetAttribute)> getAttribute = "cuFuncGetAttribute";
    DriverCall<decltype(cuLaunchKernelEx)> launch = "cuLaunchKernelEx";

    /// The driver may put off reading the image until findFunction.
    cudaError_t load(CUlibrary& library, const std::string& image) const {
        return loadLibrary(&library, image.c_str(), nullptr, nullptr, 0U, nullptr, nullptr, 0U);
    }

    /// A kernel of the library, as a function for the current GPU.
    cudaError_t findFunction(CUfunction& function, CUlibrary library, const std::string& name) const {
        CUkernel kernel = nullptr;
        const cudaError_t status = getKernel(&kernel, library, name.c_str());
        return status != cudaSuccess ? status : getFunction(&function, kernel);
    }
};

}  // namespace eagle::cuda::detail
